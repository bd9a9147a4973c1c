import { execFile } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cleanEnv } from "../support/cli.js";
import { cassetteFiles, scratchFolder, writeFile } from "../support/folders.js";
import { answering } from "../support/recording.js";
import { startUpstream } from "../support/upstream.js";

const tool = (name) => resolve("node_modules/.bin", name);
const run = (cwd, program, ...words) => promisify(execFile)(program, words, { cwd, env: cleanEnv });

async function installedFrom(source) {
  const app = scratchFolder();
  writeFile(app, "package.json", { private: true });
  await run(app, "npm", "install", source);
  return app;
}

async function packed() {
  const folder = scratchFolder();
  await run(".", "npm", "pack", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

function sizeOf(folder) {
  const stats = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  return stats.reduce((bytes, each) => bytes + (each.isFile() ? each.size : 0), 0);
}

const APP = `
const post = { method: "POST", body: "{}", headers: { authorization: "Bearer test" } };
const answer = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", post);
console.log(answer.headers.get("x-tokentape-source"), await answer.text());
for (const path of ["", "assets/inspector.js", "metrics"]) {
  console.log(path || "page", (await fetch(process.env.TOKENTAPE_URL + "/_tokentape/" + path)).status);
}`;

/** Records, replays and shows the inspector, through the library. */
const libraryTest = (upstream) => `
test("tokentape", async () => {
  const cassettes = "library-" + process.pid;
  for (const [source, options] of [["live", { record: "openai", upstream: "${upstream}" }], ["cassette", {}]]) {
    const tape = await startTape({ cassettes, ...options });
    const answer = await fetch(tape.baseURL("openai") + "/models", { headers: { authorization: "Bearer test" } });
    await answer.text();
    const statuses = [];
    for (const path of ["", "metrics"]) statuses.push((await fetch(tape.url + "/_tokentape/" + path)).status);
    await tape.close();
    assert.equal([answer.headers.get("x-tokentape-source"), ...statuses].join(), source + ",200,200");
  }
});`;

const TYPED = `
import { startTape, type Fault } from "tokentape";
export async function use(): Promise<number | undefined> {
  const tape = await startTape({ speed: "max", providers: { avey: { heartbeatMs: 50 } } });
  const fault: Fault = { type: "stall", after: 1, heartbeats: true };
  tape.reply(/a/, { text: "b" }).fail(fault);
  // @ts-expect-error
  tape.fail({ type: "explode" });
  // @ts-expect-error
  await startTape({ speed: "fast" });
  return (await tape.requests[0].ended).status;
}`;

test.each([
  ["npm pack", packed],
  ["a git URL", async () => `git+${pathToFileURL(resolve("."))}`],
])("installed from %s, it records, replays and shows the inspector", async (_name, source) => {
  const app = await installedFrom(await source());
  const [size, rival] = [join(app, "node_modules"), "node_modules/@copilotkit/aimock"].map(sizeOf);
  console.log(`Installed: ${(size / 1e6).toFixed(1)} MB; aimock: ${(rival / 1e6).toFixed(1)} MB.`);
  expect(size).toBeLessThan(rival);

  const upstream = await startUpstream(answering("from upstream"));
  const command = [join(app, "node_modules/.bin/tokentape")];
  const withApp = ["--port", "0", "--", "node", writeFile(app, "app.mjs", APP)];
  const recorded = await run(app, ...command, "record", "openai", "--upstream", upstream.url, ...withApp);
  expect(recorded.stdout).toMatch(/live .*from upstream/);
  expect(cassetteFiles(join(app, "cassettes"))).toHaveLength(1);
  const replayed = await run(app, ...command, "serve", "--strict", ...withApp);
  expect(replayed.stdout).toMatch(
    /cassette .*from upstream.*\npage 200\nassets\/inspector.js 200\nmetrics 200/,
  );

  const body = libraryTest(upstream.url);
  const required = `const assert = require("node:assert"); const { startTape } = require("tokentape");`;
  const imported = `import assert from "node:assert"; import { test } from "node:test"; import { startTape } from "tokentape";`;
  await run(app, "node", "--test", writeFile(app, "esm.mjs", imported + body));
  await run(
    app,
    "node",
    "--test",
    writeFile(app, "cjs.cjs", `const { test } = require("node:test"); ${required}${body}`),
  );
  writeFile(app, "jest.test.js", required + body);
  expect((await run(app, tool("jest"))).stderr).toContain("1 passed");

  const files = ["typed.mts", "typed.cts"].map((name) => writeFile(app, name, TYPED));
  const types = ["--typeRoots", resolve("node_modules/@types"), "--types", "node"];
  await run(app, tool("tsc"), "--noEmit", "--strict", "--module", "node16", ...types, ...files);
});
