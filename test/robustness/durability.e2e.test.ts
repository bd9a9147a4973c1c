import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, cliPath, startCli } from "../support/cli.js";
import { cassetteFiles, readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { startUpstream } from "../support/upstream.js";
import { connect, startProvider, urlOf } from "../websocket/support.js";

const recordInto = (cassettes, { url }) => [
  "record",
  "openai",
  "--upstream",
  url,
  "--cassettes",
  cassettes,
  "--quiet",
];

test("four recorders on one folder lose no take", async () => {
  const cassettes = scratchFolder();
  const upstream = await startUpstream(answering(...Array.from({ length: 40 }, (_, n) => `answer ${n}`)));
  const recorders = await Promise.all([1, 2, 3, 4].map(() => startCli(recordInto(cassettes, upstream))));
  await Promise.all(Array.from({ length: 40 }, (_, n) => answerOf(chat(recorders[n % 4], ask("Same")))));
  expect(readdirSync(cassettes)).toHaveLength(1);
  expect(new Set(readCassettes(cassettes)[0].takes.map(({ frames }) => frames[0][1])).size).toBe(40);
});

test("a take whose response has ended survives kill -9", async () => {
  const cassettes = scratchFolder();
  const recorder = await startCli(recordInto(cassettes, await startUpstream(answering("kept"))));
  await Promise.all(Array.from({ length: 10 }, (_, n) => answerOf(chat(recorder, ask(`Q${n}`)))));
  await recorder.stop("SIGKILL");
  expect(readCassettes(cassettes)).toHaveLength(10);
});

test.for(["provider", "client"])("a session that the %s has closed survives kill -9", async (closer) => {
  const cassettes = scratchFolder();
  const recorder = await startCli(recordInto(cassettes, await startProvider()));
  const session = async () => {
    const client = await connect(urlOf(recorder));
    await client.until(1);
    if (closer === "provider") client.send({ type: "bye" });
    return closer === "provider" ? client.closed : client.close(4001);
  };
  const closures = await Promise.all(Array.from({ length: 10 }, session));
  await recorder.stop("SIGKILL");
  expect(closures).toMatchObject(Array(10).fill({ code: 4001 }));
  expect(readCassettes(cassettes)[0].takes).toHaveLength(10);
});

test("a killed recorder's lock and half-written file are cleared, and block no take", async () => {
  const first = await recording(answering("old"));
  await answerOf(chat(first.tape, ask("Hi")));
  const { cassettes } = first;
  const [name] = cassetteFiles(cassettes);
  mkdirSync(join(cassettes, ".tokentape-lock"));
  utimesSync(join(cassettes, ".tokentape-lock"), 1, 1);
  writeFile(cassettes, ".tokentape-writing-1", "{");
  writeFile(cassettes, `${name}.1`, "a backup of the user's own");
  const second = await recording(answering("new"), { cassettes, overwrite: true });
  await answerOf(chat(second.tape, ask("Hi")));
  expect(await answerOf(chat(await second.replay(), ask("Hi")))).toBe("new");
  expect(readdirSync(cassettes)).toEqual([name, `${name}.1`]);
});

test("a write that takes over a dead recorder's lock clears its half-written file too", async () => {
  const { tape, cassettes } = await recording(answering("one", "two"));
  await answerOf(chat(tape, ask("Hi")));
  const [name] = cassetteFiles(cassettes);
  mkdirSync(join(cassettes, ".tokentape-lock"));
  utimesSync(join(cassettes, ".tokentape-lock"), 1, 1);
  writeFile(cassettes, ".tokentape-writing-1", "{");
  expect(await answerOf(chat(tape, ask("Hi")))).toBe("two");
  expect(readdirSync(cassettes)).toEqual([name]);
  expect(readCassettes(cassettes)[0].takes).toHaveLength(2);
});

test.skipIf(process.platform === "win32")(
  "a write that stops halfway keeps the old take, and fails the run",
  async () => {
    const cassettes = scratchFolder();
    const upstream = await startUpstream(answering("small", "large ".repeat(10_000)));
    // A cap on file size cuts a write short, as a full disk does.
    const words = [process.execPath, cliPath, ...recordInto(cassettes, upstream), "--port", "0"];
    const child = spawn("sh", ["-c", 'ulimit -f 16; exec "$@"', "sh", ...words], {
      env: cleanEnv,
      cwd: cassettes,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [url] = /http\S+/.exec(await once(child.stdout, "data"));
    for (const _take of [1, 2]) await answerOf(chat({ url }, ask("Hi")));
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([1, null]);
    expect(readdirSync(cassettes)).toHaveLength(1);
    expect(readCassettes(cassettes)[0].takes).toMatchObject([
      { frames: [[expect.any(Number), expect.stringContaining("small")]] },
    ]);
  },
);
