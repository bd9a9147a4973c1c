import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, runShell, userProject } from "../support/doc-examples.js";
import { cassetteOf, writeFile } from "../support/folders.js";

const bodyOf = (rule, question) => ({
  model: "gpt-4o",
  messages: [
    { role: "system", content: `You help.\n${rule}` },
    { role: "user", content: question },
  ],
});
const QUESTIONS = ["Is it far?", "Which train is first?", "When does the museum open?", "Who can guide me?"];
const ASK = `async function ask(url, question) {
  const body = JSON.stringify((${bodyOf})("Be short.", question));
  const response = await fetch(url + "/chat/completions", { method: "POST", body });
  if (!response.ok) throw new Error("no answer");
}`;
const SUMMARY =
  /tokentape: 4 requests had no cassette\.\n {2}The system prompt changed at line 2, in 4 \w+:\n {4}- Be brief\.\n {4}\+ Be short\.\nTo keep .*\nTo record it.*\n$/;

/** Two files of two tests each, whose system prompt has changed. */
function suite(extension, prelude, testOf) {
  const folder = userProject();
  for (const [index, question] of QUESTIONS.entries())
    writeFile(folder, `cassettes/${index}.json`, cassetteOf(bodyOf("Be brief.", question), "Yes"));
  for (const [name, start] of Object.entries({ a: 0, b: 2 })) {
    const tests = QUESTIONS.slice(start, start + 2).map((question) => testOf(JSON.stringify(question)));
    writeFile(folder, `${name}.${extension}`, [prelude, ASK, ...tests].join("\n"));
  }
  return folder;
}

const withFixture = (question) =>
  `test(${question}, ({ tape }) => ask(tape.baseURL("openai"), ${question}));`;
const vitestSuite = () =>
  suite(
    "test.js",
    'import { tapeTest } from "tokentape/vitest"; const test = tapeTest({ cassettes: "cassettes" });',
    withFixture,
  );

async function expectOneSummary(script, folder) {
  const { status, stderr } = await runShell(script, folder);
  expect([status, stderr]).toEqual([1, expect.stringMatching(SUMMARY)]);
  expect(stderr.match(/had no cassette/g)).toHaveLength(1);
  return stderr;
}

async function expectUpdate(script, folder) {
  const { status, stderr } = await runShell(script, folder, { TOKENTAPE_UPDATE: "1" });
  expect([status, stderr.match(/kept the recorded answers to \d+/g)], stderr).toEqual([
    0,
    ["kept the recorded answers to 4"],
  ]);
  expect((await runShell(script, folder)).status).toBe(0);
}

test("Vitest ends with one summary, by its config or under the command, and else has one for each file", async () => {
  const folder = vitestSuite();
  const { stderr } = await runShell("vitest run", folder);
  expect(stderr.match(/The system prompt changed at line 2, in 2 tests/g)).toHaveLength(2);
  await expectOneSummary("tokentape serve --port 0 -- vitest run", folder);
  writeFile(folder, "vitest.config.js", 'export default { test: { globalSetup: "tokentape/summary" } };');
  await expectOneSummary("vitest run", folder);
});

test("Jest ends with one summary", async () => {
  const folder = suite(
    "test.cjs",
    'const tape = require("tokentape/jest").useTape({ cassettes: "cassettes" });',
    (question) => withFixture(question).replace("{ tape }", ""),
  );
  writeFile(folder, "jest.config.json", { globalSetup: "tokentape/summary", testMatch: ["**/*.test.cjs"] });
  await expectOneSummary("jest --maxWorkers 2", folder);
  await expectUpdate("jest --maxWorkers 2", folder);
});

test("Playwright ends with one summary, though its server is a command too", async () => {
  const folder = suite("spec.cjs", 'const test = require("tokentape/playwright").tapeTest();', withFixture);
  const config = `export default {
    globalSetup: "tokentape/summary",
    webServer: {
      command: "tokentape serve --port 0 --strict --quiet -- sleep 600",
      wait: { stderr: /listening on (?<tokentape_url>\\S+)\\s/ },
      gracefulShutdown: { signal: "SIGTERM", timeout: 5000 },
    },
  };`;
  writeFile(folder, "playwright.config.js", config);
  const script = `node ${join(repository, "node_modules/@playwright/test/cli.js")} test`;
  expect(await expectOneSummary(script, folder)).toContain("TOKENTAPE_UPDATE=1");
  await expectUpdate(script, folder);
});

test("the command explains a cause once, and names itself in the ways on", async () => {
  const folder = suite("js", "", () => "");
  const script = `${ASK} for (const question of ${JSON.stringify(QUESTIONS)}) await ask(process.env.OPENAI_BASE_URL, question).catch(() => {});`;
  writeFile(folder, "my app.js", script);
  const stderr = await expectOneSummary("tokentape serve --port 0 --strict -- node 'my app.js'", folder);
  expect(stderr.match(/The nearest is/g)).toHaveLength(1);
  expect(stderr).toContain("To record it: tokentape record openai -- node 'my app.js'\n");
});
