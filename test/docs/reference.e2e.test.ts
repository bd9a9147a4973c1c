import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { codeBlocks, repository, runPage } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { post, tapeFor } from "../support/http.js";

const hasCurl = spawnSync("curl", ["--version"]).status === 0;
const blockOf = (page) => codeBlocks(`docs/reference/${page}.md`)[0].code;

test.skipIf(!hasCurl).each([
  ["generated", {}],
  ["cassette", { cassettes: `${repository}cassettes` }],
])("Leiolai's and Avey's samples work, with the source %s", async (source, options) => {
  const tape = await tapeFor(options);
  await runPage("docs/reference/leiolai-and-avey.md", { env: { TOKENTAPE_URL: tape.url } });
  expect(tape.requests).toMatchObject([
    { provider: "leiolai", source },
    { provider: "avey", source },
  ]);
});

test.skipIf(!hasCurl)("the example of the control API works", () => runPage("docs/reference/server.md"));

test("the example cassette replays, under the example settings", async () => {
  const text = blockOf("cassettes");
  const cassettes = dirname(writeFile(scratchFolder(), "hi.json", text));
  const settings = ["matching", "secrets", "provider-notes"].map(blockOf).join("");
  const config = writeFile(scratchFolder(), "config.yaml", settings);
  const tape = await tapeFor({ cassettes, config, strict: false });
  const { setup, turns } = JSON.parse(text);
  const body = { ...setup.body, messages: turns[0].messages };

  await (await post(`${tape.url}/llm/chat/completions`, { ...body, seed: 7 })).text();
  const messages = [{ role: "user", content: "Is patient-123456 well?" }];
  await (await post(`${tape.url}/fireworks/v1/chat/completions`, { ...body, messages })).text();
  expect(tape.requests).toMatchObject([
    { source: "cassette", loosened: ["seed"], answer: { text: "Hello" } },
    { source: "generated", status: 200, prompt: expect.stringMatching(/^Is \[REDACTED/) },
  ]);
  expect((await runCli(["check", "--cassettes", cassettes])).status).toBe(0);
});

test("a command's help ends with its notes and its examples", async () => {
  const { stdout } = await runCli(["prune", "--help"]);
  expect(stdout).toMatch(/--delete.*Run the whole suite.*Examples:/s);
});
