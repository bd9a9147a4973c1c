import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { ACME, CHAT_URL } from "../reach/support.js";
import { runShell, userProject } from "../support/doc-examples.js";
import { writeFile } from "../support/folders.js";
import { tapeFor } from "../support/http.js";

// jsdom has no fetch, so the app uses node:https.
const APP = `
const { json } = require("node:stream/consumers");
exports.ask = (content, url = "${CHAT_URL}") => new Promise((resolve, reject) =>
  require(url.startsWith("https") ? "node:https" : "node:http")
    .request(url, { method: "POST", headers: { authorization: "Bearer test" } }, (response) => resolve(json(response)))
    .on("error", reject)
    .end(JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content }] })),
).then((body) => body.choices?.[0].message.content ?? body.error.message);`;

const OPTIONS = JSON.stringify({ providers: ACME, intercept: true, cassettes: "cassettes" });
const JEST = `const { ask } = require("./app.cjs"); const tape = require("tokentape/jest").useTape(${OPTIONS});`;
const VITEST = `import { beforeAll, expect, vi } from "vitest"; import { tapeTest } from "tokentape/vitest";
  import { ask } from "./app.cjs"; const test = tapeTest(${OPTIONS});`;
const RUN_JEST = "jest --testMatch '**/*.test.cjs'";

function project(files) {
  const folder = userProject();
  for (const [name, text] of Object.entries({ "app.cjs": APP, ...files })) writeFile(folder, name, text);
  const run = async (command, env = {}) => {
    const { status, stdout, stderr } = await runShell(command, folder, env);
    return { status, printed: (stdout + stderr).replace(/^ +(?:at|❯) .*\n/gm, "") };
  };
  const recorded = () =>
    readdirSync(join(folder, "cassettes"), { recursive: true, withFileTypes: true })
      .filter(({ name }) => name.endsWith(".json"))
      .map(({ parentPath }) => relative(join(folder, "cassettes"), parentPath))
      .sort();
  return { run, recorded };
}

const passing = (count) => ({
  status: 0,
  printed: expect.stringMatching(new RegExp(`(Tests:? +${count} passed|pass ${count})`)),
});

/** Pacing, a fault's wait, the control API, a recording and a sweep all need time to pass. */
const NEEDS_TIME = `
  const provider = await startTape({ speed: 1, pace: { firstTokenMs: 20 } });
  const tape = await startTape({ cassettes: "cassettes", record: "openai", upstream: provider.url + "/openai", env: {} });
  provider.reply("Late");
  const scope = await (await connectTape(tape.url)).scope();
  await scope.fail({ type: "status", status: 429 });
  const url = scope.baseURL("openai") + "/chat/completions";
  assert.notEqual(await ask("Hi", url), "Late");
  assert.equal(await ask("Hi", url), "Late");
  await scope.close({ passed: true });
  await scope.verify();
  assert.ok(new Date(provider.requests[0].timings.startedAt).getFullYear() > 2001);
  const report = await provider.sweep((run) => ask("Hi", run.baseURL("openai") + "/chat/completions"), { faults: ["reset"] });
  assert.ok(report.runs.length > 0);
  await Promise.all([tape.close(), provider.close()]);`;
const LOAD = `const { startTape, connectTape } = require("tokentape"), { ask } = require("./app.cjs"), assert = require("node:assert");`;
const faked = (before, fake) => `${before}; ${fake}; ${LOAD}
  test("first", async () => { ${NEEDS_TIME} });
  test("next", async () => { await (await startTape()).close(); });`;
const REQUIRE = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`;

test.for([
  [
    "Vitest",
    "vitest run",
    "a.test.js",
    faked(`import { test, vi } from "vitest"; ${REQUIRE}`, "vi.useFakeTimers({ now: 0 })"),
  ],
  [
    "Vitest with jsdom",
    "vitest run --environment jsdom",
    "a.test.js",
    faked(`import { test, vi } from "vitest"; ${REQUIRE}`, "vi.useFakeTimers({ now: 0 })"),
  ],
  ["Jest", RUN_JEST, "a.test.cjs", faked("", "jest.useFakeTimers({ now: 0 })")],
  [
    "Jest's legacy fakes",
    RUN_JEST,
    "a.test.cjs",
    faked("", "jest.useFakeTimers({ legacyFakeTimers: true })"),
  ],
  ["Jest with jsdom", `${RUN_JEST} --env jsdom`, "a.test.cjs", faked("", "jest.useFakeTimers({ now: 0 })")],
  [
    "node:test",
    "node --test a.test.cjs",
    "a.test.cjs",
    faked(`const { test, mock } = require("node:test")`, "mock.timers.enable()"),
  ],
])("fake timers that came before us stop nothing under %s", async ([, command, name, suite]) => {
  const { run, recorded } = project({ [name]: suite });
  expect(await run(command)).toEqual(passing(2));
  expect(recorded()).toHaveLength(1);
});

test("the official SDK streams under fake timers that a test installs, and in the next test", async () => {
  const body = (fakes) => `for (const word of ["One", "Two"]) test(word, async (GIVEN) => {
    ${fakes}.useFakeTimers();
    tape.reply(word);
    const client = new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" });
    for (const content of "abc") {
      let text = "";
      const stream = await client.chat.completions.create({ model: "gpt-4o", messages: [{ role: "user", content }], stream: true });
      for await (const chunk of stream) text += chunk.choices[0]?.delta.content ?? "";
      expect(text).toBe(word);
    }
  });`;
  const { run } = project({
    "a.test.js": `${VITEST} import OpenAI from "openai"; ${body("vi").replace("GIVEN", "{ tape }")}`,
    "a.test.cjs": `${JEST} const OpenAI = require("openai"); ${body("jest").replace("GIVEN", "")}`,
  });
  expect(await run("vitest run a.test.js")).toEqual(passing(2));
  expect(await run(RUN_JEST)).toEqual(passing(2));
});

test.for(["node", "jsdom"])(
  "Jest's tests and hooks have folders of their own, under %s",
  async (environment) => {
    const { run, recorded } = project({
      "a.test.cjs": `${JEST}
      beforeAll(async () => expect(await ask("Index")).toBe("Live"));
      afterAll(async () => expect(await ask("Drop")).toBe("Live"));
      describe("shop", () => {
        beforeAll(() => ask("Stock"));
        afterEach(() => ask("Tidy"));
        test.each([1, 1])("twin %d", async () => expect(await ask("Hi")).toBe("Live"));
      });
      it("takes done", (done) => void ask("Hi").then(() => done()));
      for (const word of ["One", "Two"]) test.concurrent(word, async () => {
        tape.script([word, word]);
        expect([await ask("Hi"), await ask("Hi")]).toEqual([word, word]);
      });`,
    });
    const provider = (await tapeFor()).reply("Live");
    const command = `${RUN_JEST} --env ${environment}`;
    expect(
      await run(command, { TOKENTAPE_RECORD: "acme", TOKENTAPE_UPSTREAM: `${provider.url}/openai` }),
    ).toEqual(passing(5));
    expect([...new Set(recorded())]).toMatchInlineSnapshot(`
    [
      "a.test.cjs/beforeAll",
      "a.test.cjs/shop-beforeall-9de8d236",
      "a.test.cjs/shop-twin-1-2-b7e950c0",
      "a.test.cjs/shop-twin-1-71ae934a",
      "a.test.cjs/takes-done-3632fa30",
    ]
  `);
    const sent = provider.requests.length;
    expect(await run(command)).toEqual(passing(5));
    expect(provider.requests).toHaveLength(sent);
  },
);

test("Jest fails a swallowed miss, an unused step, a hook's miss and a late call", async () => {
  const { run } = project({
    "a.test.cjs": `${JEST}
      test("miss", () => ask("Hi").then(() => {}));
      test.concurrent("step", async () => void tape.script(["Unused"]));
      test.failing("expected", () => { throw new Error(); });
      describe("group", () => { beforeEach(() => void tape.reply("Ready")); test("ready", async () => expect(await ask("Hi")).toBe("Ready")); });`,
    "b.test.cjs": `${JEST} describe("group", () => { beforeAll(() => ask("Index")); test("fine", () => {}); });`,
    "c.test.cjs": `${JEST} let open, late;
      test("leaves", () => { late = new Promise((resolve) => (open = resolve)).then(() => ask("Hi")).catch(String); });
      test("next", async () => { tape.script(["Mine"]); open(); await late; expect(await ask("Hi")).toBe("Mine"); });`,
  });
  const { printed } = await run(`${RUN_JEST} --runInBand`);
  expect(printed).toMatch(/Test Suites: 3 failed/);
  expect(printed).toMatch(/● miss\s+.*no cassette.*TOKENTAPE_RECORD=acme/);
  expect(printed).toMatch(/● step\s+.*unused/);
  expect(printed).not.toMatch(/● (expected|group › ready)/);
  expect(printed).toContain('"leaves", which has ended');
});

test("Vitest's beforeAll records once, into a folder of its own, and its miss fails the run", async () => {
  const { run, recorded } = project({
    "a.test.js": `${VITEST} beforeAll(() => ask("Index").then(() => {}));
      for (const word of ["one", "two"]) test(word, async () => expect(await ask("Hi")).toBe("Live"));`,
  });
  const provider = (await tapeFor()).reply("Live");
  const recording = { TOKENTAPE_RECORD: "acme", TOKENTAPE_UPSTREAM: `${provider.url}/openai` };
  expect(await run("vitest run", recording)).toEqual(passing(2));
  expect(recorded()).toEqual(["a.test.js/beforeAll", "a.test.js/one", "a.test.js/two"]);
  expect(await run("vitest run")).toEqual(passing(2));
  expect(provider.requests).toHaveLength(3);
  expect(await run("rm -r cassettes/*/beforeAll; vitest run")).toEqual({
    status: 1,
    printed: expect.stringContaining("no cassette"),
  });
});

test("concurrent tests that share a p-limit queue each get their own answers", async () => {
  const body = `const limit = pLimit(1);
    for (const word of ["One", "Two", "Three"]) test.concurrent(word, async (GIVEN) => {
      tape.reply(word);
      expect(await Promise.all([1, 2, 3].map(() => limit(() => ask("Hi"))))).toEqual([word, word, word]);
    });`;
  const { run } = project({
    "a.test.js": `${VITEST} import pLimit from "p-limit"; ${body.replace("GIVEN", "{ tape }")}`,
    "a.test.cjs": `${JEST} const pLimit = require("p-limit"); ${body.replace("GIVEN", "")}`,
  });
  expect(await run("vitest run a.test.js")).toEqual(passing(3));
  expect(await run(RUN_JEST)).toEqual(passing(3));
});
