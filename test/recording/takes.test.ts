import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cassetteFiles, cassetteOf, readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, rawRequest, tapeFor } from "../support/http.js";
import { answering, gate, recording } from "../support/recording.js";
import { chunk, SSE } from "../support/upstream.js";

const HELLO = ask("Hello");

async function askTimes(server, times) {
  const answers = [];
  while (answers.length < times) answers.push(await answerOf(chat(server, HELLO)));
  return answers;
}

function folderWith(...answers) {
  const cassettes = scratchFolder();
  writeFile(cassettes, "renamed.json", cassetteOf(HELLO, ...answers));
  return cassettes;
}

test("repeats add takes, which play in order, the last repeating", async () => {
  const { tape, replay } = await recording(answering("one", "two"));
  await askTimes(tape, 2);
  expect(await askTimes(await replay(), 3)).toEqual(["one", "two", "two"]);
});

test("what had a cassette at the start costs nothing, and replay never writes", async () => {
  const cassettes = folderWith("old", "older");
  const before = statSync(join(cassettes, "renamed.json")).mtimeMs;
  const { tape, upstream } = await recording(answering("new"), { cassettes });
  expect(await askTimes(tape, 2)).toEqual(["old", "older"]);
  await tape.close();
  expect(upstream.requests).toEqual([]);
  expect(cassetteFiles(cassettes)).toEqual(["renamed.json"]);
  expect(statSync(join(cassettes, "renamed.json")).mtimeMs).toBe(before);
});

test("overwrite replaces the old takes in their own file, and keeps all of this run's", async () => {
  const { tape, replay, cassettes } = await recording(answering("a", "b"), {
    cassettes: folderWith("old"),
    overwrite: true,
  });
  await askTimes(tape, 2);
  expect(await askTimes(await replay(), 2)).toEqual(["a", "b"]);
  expect(cassetteFiles(cassettes)).toEqual(["renamed.json"]);
});

test.each([false, true])("an outage never replaces a good take (keepFailures: %s)", async (keepFailures) => {
  const { tape, replay } = await recording(answering(500), {
    cassettes: folderWith("good"),
    overwrite: true,
    keepFailures,
  });
  expect(await askTimes(tape, 1)).toEqual(["failed 500"]);
  expect(await askTimes(await replay(), 1)).toEqual(["good"]);
});

test("a kept 429 and its retry replay in that order", async () => {
  const { tape, replay } = await recording(answering(429, "ok"), {
    cassettes: folderWith("old"),
    overwrite: true,
    keepFailures: true,
  });
  await askTimes(tape, 2);
  expect(await askTimes(await replay(), 2)).toEqual(["failed 429", "ok"]);
});

const FAILURES = [
  ...[401, 403, 408, 429, 500, 529].map((status) => [`status ${status}`, answering(status)]),
  [
    "an error event",
    (response) => response.writeHead(200, SSE).end(`${chunk("a")}data: {"error":{"message":"x"}}\n\n`),
  ],
  [
    "a broken connection",
    (response) => response.writeHead(200, SSE).write(chunk("a"), () => response.destroy()),
  ],
];

test.each(FAILURES)("%s reaches the client, and is stored only when asked", async (_name, respond) => {
  const send = async ({ url }) => {
    const options = {
      method: "POST",
      body: JSON.stringify(HELLO),
      headers: { authorization: "Bearer test" },
    };
    const { status, text, complete } = await rawRequest(`${url}/openai/v1/chat/completions`, options);
    return { status, text, complete };
  };
  const plain = await recording(respond);
  const direct = await send(plain.upstream);
  expect(await send(plain.tape)).toEqual(direct);
  await plain.tape.close();
  expect(cassetteFiles(plain.cassettes)).toEqual([]);

  const keeping = await recording(respond, { keepFailures: true });
  await send(keeping.tape);
  expect(await send(await keeping.replay())).toEqual(direct);
});

test("a 400 is the request's own answer, and is stored", async () => {
  const { tape, replay } = await recording(answering(400));
  await askTimes(tape, 1);
  expect(await askTimes(await replay(), 1)).toEqual(["failed 400"]);
});

test("takes stand in the order of their requests, whichever finishes first", async () => {
  const [arrived, released] = [gate(), gate()];
  const { tape, replay, upstream } = await recording(async (response) => {
    const isFirst = upstream.requests.length === 1;
    if (isFirst) setTimeout(arrived.open, 5);
    if (isFirst) await released.opened;
    answering(isFirst ? "first" : "second")(response);
  });
  const first = askTimes(tape, 1);
  await arrived.opened;
  await askTimes(tape, 1);
  released.open();
  await first;
  expect(await askTimes(await replay(), 2)).toEqual(["first", "second"]);
});

test("names are short, portable and the same on every run", async () => {
  const names = [];
  for (const _run of [1, 2]) {
    const { tape, cassettes } = await recording(answering("ok"));
    await answerOf(chat({ url: `${tape.url}/s/CON` }, ask(`CON: ../é/<${"long ".repeat(60)}`)));
    names.push(...cassetteFiles(cassettes));
  }
  expect(names[0]).toMatch(/^con-[0-9a-f]{8}\/openai\.con-e-long[a-z-]{0,40}\.[0-9a-f]{8}\.json$/);
  expect(names[1]).toBe(names[0]);
});

test("a file edited to hold another request is left alone", async () => {
  const first = await recording(answering("one"));
  await askTimes(first.tape, 1);
  const { cassettes } = first;
  const [name] = cassetteFiles(cassettes);
  writeFile(cassettes, name, cassetteOf(ask("Edited"), "edited"));
  const second = await recording(answering("two"), { cassettes });
  await askTimes(second.tape, 1);
  const server = await second.replay();
  expect([await answerOf(chat(server, ask("Edited"))), ...(await askTimes(server, 1))]).toEqual([
    "edited",
    "two",
  ]);
});

test("a damaged file is never overwritten, and keeps only its own conversation from being recorded", async () => {
  const { tape: first, cassettes } = await recording(answering("old"));
  await askTimes(first, 1);
  const [name] = cassetteFiles(cassettes);
  const path = writeFile(cassettes, name, '{"version": 3, "setup"');
  writeFile(cassettes, "broken.json", "");
  const { tape, upstream } = await recording(answering("new"), { cassettes, overwrite: true });
  expect((await askTimes(tape, 1))[0]).toContain(name);
  expect(upstream.requests).toEqual([]);
  expect(await answerOf(chat(tape, ask("Another")))).toBe("new");
  expect(readFileSync(path, "utf8")).toBe('{"version": 3, "setup"');
});

test("each scope records into its own folder, and replays its own", async () => {
  const { tape, replay, cassettes } = await recording(answering("for a", "for b"));
  await askTimes(tape.scope("a"), 1);
  await askTimes(tape.scope({ folder: "deep/b" }), 1);
  const server = await replay();
  expect(await askTimes(server.scope({ folder: "deep/b" }), 1)).toEqual(["for b"]);
  expect(await askTimes(server.scope("a"), 1)).toEqual(["for a"]);
  expect(readCassettes(cassettes).map(({ takes }) => takes.length)).toEqual([1, 1]);
});

test("integers too long for a double are stored and told apart exactly", async () => {
  const withSeed = (seed) => `{"model":"m","messages":[],"seed":${seed}}`;
  const { tape, replay } = await recording(answering("odd"));
  await answerOf(chat(tape, withSeed("9007199254740993")));
  const server = await replay();
  expect(await answerOf(chat(server, withSeed("9007199254740993")))).toBe("odd");
  expect((await chat(server, withSeed("9007199254740992"))).status).toBe(404);
});

test("a write that fails makes close fail", async () => {
  const cassettes = scratchFolder();
  const { tape } = await recording(answering("paid for"), { cassettes });
  writeFile(cassettes, "taken", "a file, where the scope's folder should be");
  expect(await askTimes(tape.scope("taken"), 1)).toEqual(["paid for"]);
  await expect(tape.close()).rejects.toThrow(/cannot write .*taken/);
});

test("a folder that cannot be written is refused before any call", async () => {
  const file = writeFile(scratchFolder(), "file", "");
  const options = { cassettes: join(file, "below"), record: "openai", upstream: "http://127.0.0.1:1" };
  await expect(tapeFor(options)).rejects.toThrow(/cassette folder .*below/);
});
