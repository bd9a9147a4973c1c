import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPage, userProject } from "./support/doc-examples.js";
import { tapeFor } from "./support/http.js";

test("docs/agents.md", { timeout: 120_000 }, async () => {
  const folder = userProject();
  const path = join(realpathSync(folder), "notes.txt");
  const provider = await tapeFor();
  provider.script([{ toolCalls: [{ name: "read", arguments: { path } }] }, "You need milk."]);
  await runPage("docs/agents.md", {
    folder,
    env: { OPENAI_API_KEY: "test", OPENAI_AGENTS_DISABLE_TRACING: "1" },
    adapt: (code) => code.replace("record openai", `$& --upstream ${provider.url}/openai`),
  });
  expect(provider.requests.map(({ toolResults }) => toolResults)).toEqual([
    [],
    [{ name: "read", text: "Buy milk.\n" }],
  ]);
});
