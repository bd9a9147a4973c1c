import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, cliPath, runCli } from "../support/cli.js";
import { runShell } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";

/** Asks each of its arguments in turn, and trusts any ending. */
const CLIENT = `
const http = require("node:http");
const ask = (content) => new Promise((resolve) => {
  const options = { method: "POST", headers: { authorization: "Bearer test" }, agent: false };
  http.request(process.env.OPENAI_BASE_URL + "/chat/completions", options, async (response) => {
    if (response.statusCode !== 200) throw new Error("it's a " + response.statusCode);
    const body = await require("node:stream/consumers").text(response);
    const text = [...body.matchAll(/"content":"(.*?)"/g)].map((match) => match[1]).join("");
    resolve({ text, isWhole: body.includes("[DONE]") });
  }).end(JSON.stringify({ model: "gpt-test", messages: [{ role: "user", content }], stream: true }));
});`;
const PRINTS = `${CLIENT}\n(async () => { for (const prompt of process.argv.slice(1)) console.log((await ask(prompt)).text); })();`;
/** On a broken stream it waits for ever, and so does a child that it starts. */
const HANGS = `${CLIENT}
const child = 'require("node:fs").appendFileSync("pids", process.pid + " "); setTimeout(() => {}, 60_000)';
ask("Hi").then(({ text, isWhole }) => isWhole ? console.log(text) : require("node:child_process").spawn(process.execPath, ["-e", child]));`;

const sweep = (flags, script, { words = [], cwd = scratchFolder() } = {}) =>
  runCli(["sweep", ...flags, "--", process.execPath, "-e", script, ...words], { cwd });

/** A killed process whose parent is gone may linger as a zombie. */
function survivors(cwd) {
  const pids = readFileSync(join(cwd, "pids"), "utf8").trim().split(" ");
  const isZombie = (pid) =>
    existsSync(`/proc/${pid}/stat`) && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  return pids.filter((pid) => {
    try {
      return process.kill(Number(pid), 0) && !isZombie(pid);
    } catch {
      return false;
    }
  });
}

test("each finding's line reproduces it, with its request, config and seed", async () => {
  const cwd = scratchFolder();
  writeFile(cwd, "my config.json", {
    rules: [{ when: { prompt: "it's" }, reply: { text: "one two three four" } }],
  });
  const flags = ["--config", "my config.json", "--seed", "7", "--only", "length", "--json"];
  const words = ["Hi", `it's $HOME "\\n" \t\``];
  const { status, stdout } = await sweep(flags, PRINTS, { words, cwd });
  const { ok, runs } = JSON.parse(stdout);
  expect([status, ok]).toEqual([1, false]);
  expect(runs).toMatchObject(
    [1, 2].map((request) => ({ request, outcome: "wrong", fault: { type: "length" } })),
  );

  const clean = await sweep([...flags.slice(0, 4), "--once", "coalesce"], PRINTS, { words, cwd });
  const [whole] = clean.stdout.split("\n");
  const [first, second] = await Promise.all(runs.map(({ reproduce }) => runShell(reproduce, cwd)));
  const [half, rest] = first.stdout.split("\n");
  expect([half.length < whole.length && whole.startsWith(half), rest]).toEqual([true, "one two three four"]);
  expect(second.stdout).toBe(`${whole}\none two\n`);
  expect(runs[1].reproduce).not.toContain("\n");
});

test("a status other than 0 is raised, and what changes can be ignored", async () => {
  const flags = ["--only", "status,split", "--ignore", "^took .*", "--concurrency", "3", "--json"];
  const { status, stdout } = await sweep(flags, `console.log("took", Math.random());${PRINTS}`, {
    words: ["Hi"],
  });
  const { runs } = JSON.parse(stdout);
  expect(status).toBe(0);
  expect(runs[0]).toMatchObject({ outcome: "raised", summary: "exit status 1: Error: it's a 401" });
  expect(runs.at(-1)).toMatchObject({ fault: { type: "split" }, outcome: "recovered" });
});

test("a hung program is killed with its children", async () => {
  const cwd = scratchFolder();
  const { status, stdout } = await sweep(
    ["--only", "length,cut", "--deadline-ms", "700", "--concurrency", "3"],
    HANGS,
    { cwd },
  );
  expect(status).toBe(1);
  expect(stdout).toMatch(/hung +cut after \d+ +still running at the deadline/);
  await expect.poll(() => survivors(cwd)).toEqual([]);
});

test("so is a program that is running at Ctrl-C", async () => {
  const cwd = scratchFolder();
  const words = [cliPath, "sweep", "--only", "cut", "--", process.execPath, "-e", HANGS];
  const child = spawn(process.execPath, words, { cwd, env: cleanEnv, stdio: "ignore" });
  onTestFinished(() => void child.kill());
  await expect.poll(() => readFileSync(join(cwd, "pids"), "utf8"), { timeout: 30_000 }).toContain(" ");
  expect(survivors(cwd)).toHaveLength(1);
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(130);
  await expect.poll(() => survivors(cwd)).toEqual([]);
});

test.for([
  [[], "a command must follow --"],
  [["--", "no-such-program-here"], "no such command"],
  [["--", "echo", "hello"], "OPENAI_BASE_URL"],
  [["--strict", "--", process.execPath, "-e", PRINTS, "Hi"], "no cassette"],
  [["--only", "cutt", "--", "true"], '--only: Invalid option: expected one of "status"'],
  [["--deadline-ms", "1s", "--", "true"], "--deadline-ms: must be a whole number"],
  [["--ignore", "(", "--", "true"], "--ignore: Invalid regular expression"],
  [["--once", "cut", "--", "true"], "No request met the fault"],
])("it exits with 2 when it cannot run: %#", async ([words, message]) => {
  const { status, stdout, stderr } = await runCli(["sweep", ...words], { cwd: scratchFolder() });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toContain(message);
});
