import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { servedLines } from "../support/served.js";

const python = process.env.TOKENTAPE_TEST_PYTHON;

test.for([
  ["google.genai", "google_smoke.py", ["gemini", "UNAVAILABLE", "vertex", "UNAVAILABLE", "vertex"]],
  ["openai", "azure_smoke.py", ["azure", "openai"]],
  [
    "openai, anthropic, google.genai",
    "media_smoke.py",
    [
      "speech 2",
      "transcription 2.0 True",
      "transcript.text.done",
      "image PNG",
      "image_edit.partial_image image_edit.completed",
      "mcp_list_tools web_search_call file_search_call code_interpreter_call image_generation_call mcp_call message",
      "server_tool_use web_search_tool_result web_fetch_tool_result bash_code_execution_tool_result text",
      "grounding 3",
      "drawing image/png",
    ],
  ],
])(
  "Python's %s needs no settings under serve",
  { timeout: 60_000 },
  async ([module, script, lines], { skip }) => {
    if (!python || spawnSync(python, ["-c", `import ${module}`]).status !== 0) {
      console.warn(`Skipped ${script}: TOKENTAPE_TEST_PYTHON names no interpreter that has ${module}.`);
      skip();
    }
    const path = fileURLToPath(new URL(script, import.meta.url));
    expect(await servedLines([python, path], ["gemini", "vertex", "azure", "openai"])).toEqual(lines);
  },
);
