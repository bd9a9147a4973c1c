import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cassetteFiles, readCassettes } from "../support/folders.js";
import { answerOf, ask, chat } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { JSON_TYPE } from "../support/upstream.js";

async function askTimes(server, times) {
  const answers = [];
  while (answers.length < times) answers.push(await answerOf(chat(server, ask("Hello"))));
  return answers;
}

/** A folder that an earlier run left. */
async function recorded(respond, times, options = {}) {
  const { tape, cassettes } = await recording(respond, options);
  await askTimes(tape, times);
  await tape.close();
  return cassettes;
}

const contentOf = (cassettes) =>
  cassetteFiles(cassettes).map((name) => readFileSync(join(cassettes, name), "utf8"));

test("a half-recorded poll plays what it has, and then goes live", async () => {
  const cassettes = await recorded(answering("queued", "in_progress"), 2);
  const { tape, upstream, replay } = await recording(answering("nearly", "completed"), { cassettes });
  const live = await askTimes(tape, 4);
  expect(live).toEqual(["queued", "in_progress", "nearly", "completed"]);
  expect(upstream.requests).toHaveLength(2);
  expect(await askTimes(await replay(), 4)).toEqual(live);
});

test("scopes that share a folder share each take, even when they ask at once", async () => {
  const answer = answering("one", "two", "three");
  const { tape, upstream, replay } = await recording((response) => sleep(30).then(() => answer(response)));
  const scopes = [1, 2, 3].map(() => tape.scope({ folder: "shared" }));
  const live = await Promise.all(scopes.map((scope) => askTimes(scope, 2)));
  expect(live).toEqual(scopes.map(() => ["one", "two"]));
  expect(upstream.requests).toHaveLength(2);
  expect(await askTimes((await replay()).scope({ folder: "shared" }), 2)).toEqual(["one", "two"]);
});

test("identical requests that one scope sends at once each get a take", async () => {
  const { tape, cassettes } = await recording(answering("a", "b", "c", "d", "e"));
  const answers = await Promise.all([1, 2, 3, 4].map(() => askTimes(tape, 1)));
  expect([...answers.flat().sort(), ...(await askTimes(tape, 1))]).toEqual(["a", "b", "c", "d", "e"]);
  expect(readCassettes(cassettes)[0].takes).toHaveLength(5);
});

test("a test never borrows another's first turn", async () => {
  const { tape, replay } = await recording(answering("for a", "for b"));
  expect([await askTimes(tape.scope("a"), 1), await askTimes(tape.scope("b"), 1)]).toEqual([
    ["for a"],
    ["for b"],
  ]);
  expect(await askTimes((await replay()).scope("b"), 1)).toEqual(["for b"]);
});

test.each([400, 402, 404])("a stored %i is asked again, and replaced by the answer", async (status) => {
  const cassettes = await recorded(answering("first", status, "third"), 3);
  const { tape, upstream, replay } = await recording(answering("paid"), { cassettes });
  expect(await askTimes(tape, 3)).toEqual(["first", "paid", "third"]);
  expect(upstream.requests).toHaveLength(1);
  expect(await askTimes(await replay(), 3)).toEqual(["first", "paid", "third"]);
});

test.each([400, 429])(
  "a %i that comes back the same, under a new id, leaves its file alone",
  async (status) => {
    let count = 0;
    const refuse = (response) => {
      const id = `req_011CQ${++count}abcdefgh`;
      const body = { error: { message: `No credit. Try again in ${count}.5s (${id})` }, request_id: id };
      response.writeHead(status, { ...JSON_TYPE, "x-request-id": id }).end(JSON.stringify(body));
    };
    const cassettes = await recorded(refuse, 1, { keepFailures: true });
    const before = contentOf(cassettes);
    const { tape, upstream } = await recording(refuse, { cassettes });
    await askTimes(tape, 1);
    await tape.close();
    expect([upstream.requests.length, contentOf(cassettes)]).toEqual([1, before]);
  },
);

test("an outage neither replaces a stored error nor uses up its turn", async () => {
  const cassettes = await recorded(answering(402), 1);
  const { tape, replay } = await recording(answering(503, "paid"), { cassettes });
  expect(await askTimes(tape, 2)).toEqual(["failed 503", "paid"]);
  expect(await askTimes(await replay(), 2)).toEqual(["paid", "paid"]);
});

test("under overwrite, a second scope plays what the first has just recorded", async () => {
  const cassettes = await recorded(answering("old", "older"), 2);
  const { tape, replay } = await recording(answering("new", "newer"), { cassettes, overwrite: true });
  expect(await askTimes(tape, 1)).toEqual(["new"]);
  expect(await askTimes(tape.scope({ folder: "" }), 2)).toEqual(["new", "newer"]);
  expect(await askTimes(await replay(), 2)).toEqual(["new", "newer"]);
});

test("a scope that outgrows a top-level cassette gets a copy of its own, with the takes that it played", async () => {
  const cassettes = await recorded(answering("shared"), 1);
  const before = contentOf(cassettes);
  const { tape, replay } = await recording(answering("second", "third"), { cassettes });
  expect(await askTimes(tape.scope("a"), 3)).toEqual(["shared", "second", "third"]);
  expect(await askTimes((await replay()).scope("a"), 3)).toEqual(["shared", "second", "third"]);
  expect(contentOf(cassettes)).toContain(before[0]);
});
