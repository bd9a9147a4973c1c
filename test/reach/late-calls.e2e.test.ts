import { expect, test } from "vitest";
import { runShell, userProject } from "../support/doc-examples.js";
import { writeFile } from "../support/folders.js";
import { ACME, CHAT_URL } from "./support.js";

const APP = `
export const ask = async () => {
  const body = JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content: "Hi" }] });
  const response = await fetch("${CHAT_URL}", { method: "POST", body, headers: { authorization: "Bearer test" } });
  return (await response.json()).choices[0].message.content;
};`;

const POOL = `
import { parentPort } from "node:worker_threads";
import { ask } from "./app.js";
parentPort.on("message", async () => parentPort.postMessage(await ask().catch((error) => String(error.cause))));
parentPort.postMessage("ready");`;

const PRELUDE = `
import { once } from "node:events";
import { createServer } from "node:http";
import { Worker } from "node:worker_threads";
import { beforeEach, describe, expect } from "vitest";
import { tapeTest } from "tokentape/vitest";
import { ask } from "./app.js";
const test = tapeTest({ strict: true, providers: ${JSON.stringify(ACME)} });
const gate = () => { let open; return Object.assign(new Promise((resolve) => (open = resolve)), { open }); };
const askThrough = async (worker) => (worker.postMessage(0), (await once(worker, "message"))[0]);
`;

async function run(command, files) {
  const folder = userProject();
  for (const [name, text] of Object.entries({ "app.js": APP, "pool.js": POOL, ...files }))
    writeFile(folder, name, text);
  const { status, stdout, stderr } = await runShell(command, folder);
  return { status, printed: stdout + stderr };
}

test("a late call takes no step of the next test, and fails the run though it is swallowed", async () => {
  const suite = (name, setUp, start) => `describe("${name}", () => {
    ${setUp}
    const next = gate();
    let late;
    test("${name} first", async ({ tape }) => { ${start} });
    test("${name} second", async ({ tape }) => {
      tape.script(["Mine"]).intercept();
      next.open();
      expect(await late()).toContain("was refused");
      expect(await ask()).toBe("Mine");
    });
  });`;
  const leave = "const left = next.then(ask).catch((error) => String(error.cause)); late = () => left;";
  const worker = `tape.intercept(); const worker = new Worker("./pool.js"); await once(worker, "message");
    late = () => askThrough(worker).finally(() => worker.terminate());`;
  const suites = [
    suite("worker", "", worker),
    suite("own", "", `tape.intercept(); ${leave}`),
    suite("hook", "beforeEach(({ tape }) => void tape.intercept());", leave),
    suite("none", "", leave),
  ];
  const { status, printed } = await run("vitest run", { "a.test.js": PRELUDE + suites.join("\n") });
  expect([status, printed]).toEqual([1, expect.stringMatching(/8 passed.*4 errors/s)]);
  for (const name of ["own", "hook", "none"]) expect(printed).toContain(`"${name} first", which has ended`);
});

test("a server or a pool that outlives a test works for the one that is running", async () => {
  const suite = `${PRELUDE}
    const pool = new Worker("./pool.js");
    await once(pool, "message");
    let app;
    beforeEach(({ tape }) => void tape.intercept());
    for (const word of ["One", "Two"]) test(word, async ({ tape }) => {
      tape.script([word, word]);
      if (!app) await once((app = createServer(async (_, response) => response.end(await ask())).listen(0, "127.0.0.1")), "listening");
      expect(await (await fetch("http://127.0.0.1:" + app.address().port)).text()).toBe(word);
      expect(await askThrough(pool)).toBe(word);
    });`;
  expect(await run("vitest run", { "a.test.js": suite })).toEqual({
    status: 0,
    printed: expect.stringContaining("2 passed"),
  });
});

test("under node:test, a call after the server has closed fails the run", async () => {
  const suite = `
    import { test } from "node:test";
    import { startTape } from "tokentape";
    import { ask } from "./app.js";
    test("leaves", async () => {
      const tape = await startTape({ providers: ${JSON.stringify(ACME)} });
      tape.intercept();
      setTimeout(() => ask().catch(() => {}));
      await tape.close();
    });`;
  expect(await run("node --test a.test.js", { "a.test.js": suite })).toEqual({
    status: 1,
    printed: expect.stringContaining("whose scope has closed"),
  });
});
