import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { runShell, userProject } from "../support/doc-examples.js";
import { cassetteFiles, readCassettes, writeFile } from "../support/folders.js";
import { chatStream, SSE, startUpstream } from "../support/upstream.js";

const PRELUDE = `
import { describe, expect } from "vitest";
import { tapeTest } from "tokentape/vitest";
const chat = (tape, signal) => fetch(tape.baseURL("openai") + "/chat/completions", {
  method: "POST",
  headers: { authorization: "Bearer test" },
  body: JSON.stringify({ model: "gpt-test", messages: [{ role: "user", content: "Hi" }], stream: true }),
  signal,
});
const test = tapeTest({ cassettes: "cassettes" });
`;

/** Each test's title, with its status or why it failed. */
async function runSuite(folder, env = {}, words = "") {
  const { stdout } = await runShell(`vitest run --reporter=json ${words}`, folder, env);
  const tests = JSON.parse(stdout).testResults.flatMap(({ assertionResults }) => assertionResults);
  return tests.map(({ title, status, failureMessages }) => [title, failureMessages[0] ?? status]);
}

test("what the app swallowed still fails its own test, and no other", async () => {
  const folder = userProject();
  const suite = `${PRELUDE}
    describe.concurrent("suite", () => {
      test("miss", async ({ tape }) => void (await chat(tape)));
      test("miss not awaited", async ({ tape }) => {
        const arrival = tape.nextRequest();
        chat(tape).catch(() => {});
        await arrival;
      });
      test("miss in a closed scope", async ({ tape }) => {
        const scope = tape.scope();
        await chat(scope);
        await scope.close();
      });
      test("no request", ({ tape }) => void tape.fail("reset"));
      test("too late", async ({ tape }) => {
        await (await chat(tape.reply("Hi").fail({ type: "reset", after: 99 }))).text();
      });
      test("open for ever", async ({ tape }) => {
        await chat(tape.reply("Hi").fail([{ type: "stall", after: 1 }, { type: "reset", after: 2 }]));
      });
      test("stalled", async ({ tape }) => void (await chat(tape.reply("Hi").fail({ type: "stall", after: 1 }))));
      test("expected miss", async ({ tape }) => {
        await chat(tape);
        tape.reset();
      });
      test("sweep", async ({ tape }) => {
        const faults = ["split", { type: "reset", after: 99 }];
        await tape.reply("Hi").sweep(async (scope) => (await chat(scope)).text(), { faults });
      });
      test("skipped", ({ tape, skip }) => {
        tape.fail("reset");
        skip();
      });
    });`;
  writeFile(folder, "a.test.js", suite);
  expect(Object.fromEntries(await runSuite(folder))).toEqual({
    miss: expect.stringContaining("no cassette or rule"),
    "miss not awaited": expect.stringContaining("no cassette or rule"),
    "miss in a closed scope": expect.stringContaining("no cassette or rule"),
    "no request": expect.stringContaining("No request met the fault"),
    "too late": expect.stringContaining("was never reached"),
    "open for ever": expect.stringContaining('{"type":"reset","after":2} was never reached'),
    stalled: "passed",
    "expected miss": "passed",
    sweep: "passed",
    skipped: "skipped",
  });
});

test("each test records into its own folder, though it hangs up after [DONE] and shares its title", async () => {
  let answers = 0;
  // It never ends the response, so only the client's hanging up does.
  const upstream = await startUpstream((response) =>
    response.writeHead(200, SSE).write(chatStream(`take ${++answers}`)),
  );
  const folder = userProject();
  const body = `async ({ tape }) => {
    let text = "";
    for await (const piece of (await chat(tape)).body.pipeThrough(new TextDecoderStream()))
      if ((text += piece).includes("[DONE]")) break;
    expect(tape.requests[0].cassette ?? tape.state.settings.folder).toContain(tape.state.settings.folder);
  }`;
  const titles = ["same", "Same", "same", "../con: é?"]
    .map((title) => `test("${title}", ${body});`)
    .join("\n");
  writeFile(folder, "a.test.js", `${PRELUDE}${titles} describe("suite", () => test("same", ${body}));`);
  writeFile(folder, "sub/a.test.js", `${PRELUDE}test("same", ${body});`);
  const env = { TOKENTAPE_RECORD: "openai", TOKENTAPE_UPSTREAM: upstream.url, TOKENTAPE_OVERWRITE: "1" };
  const passed = Array(6).fill([expect.any(String), "passed"]);
  const cassettes = join(folder, "cassettes");

  expect(await runSuite(folder, env)).toEqual(passed);
  const files = cassetteFiles(cassettes);
  expect(new Set(files.map((file) => dirname(file).toLowerCase())).size).toBe(6);
  for (const file of files) expect(file).toMatch(/^(?:sub\/)?a\.test\.js\/[\w-]+\/[\w.-]+$/);

  await runSuite(folder, env, "-t Same");
  expect(cassetteFiles(cassettes)).toEqual(files);
  expect(readCassettes(cassettes).map(({ takes }) => takes.map(({ ending }) => ending))).toEqual(
    Array(6).fill(["finish"]),
  );

  expect(await runSuite(folder)).toEqual(passed);
  expect(upstream.requests).toHaveLength(7);
});
