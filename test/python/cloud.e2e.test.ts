import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { servedLines } from "../support/served.js";

const python = process.env.TOKENTAPE_TEST_PYTHON;

test.for([
  ["google.genai", "google_smoke.py", ["gemini", "UNAVAILABLE", "vertex", "UNAVAILABLE", "vertex"]],
  ["openai", "azure_smoke.py", ["azure", "openai"]],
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
