import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { runPage } from "../support/doc-examples.js";
import { tapeFor } from "../support/http.js";

const hasCurl = spawnSync("curl", ["--version"]).status === 0;

test.skipIf(!hasCurl).each(["gemini", "vertex", "azure", "hosts"])("%s's sample works", async (name) => {
  const tape = await tapeFor();
  await runPage(`docs/providers/${name}.md`, { env: { TOKENTAPE_URL: tape.url } });
  expect(tape.requests).toMatchObject([{ source: "generated", status: 200 }]);
});
