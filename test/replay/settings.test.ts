import { describe, expect, test } from "vitest";
import { tapeTest } from "../../src/api/vitest.js";
import { cassetteOf, readCassettes } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { MISS, serving } from "./support.js";

const sendForm = ({ url }, body) =>
  answerOf(fetch(`${url}/openai/form`, { method: "POST", headers: { authorization: "Bearer test" }, body }));

function multipart(fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

describe("ignore", () => {
  test("takes ** for any depth", async () => {
    const body = (id, text = "Hi") => ({
      model: "m",
      trace: id,
      messages: [{ content: [{ text, trace: id }] }],
    });
    const tape = await serving(
      { "a.json": cassetteOf(body(1), "found") },
      { match: { ignore: ["**.trace"] } },
    );
    expect(await answerOf(chat(tape, body(2)))).toBe("found");
    expect(await answerOf(chat(tape, body(undefined)))).toBe("found");
    expect(await answerOf(chat(tape, body(2, "Bye")))).toMatch(MISS);
  });

  test.each([
    ["a URL-encoded form", (fields) => new URLSearchParams(fields)],
    ["a multipart one", multipart],
  ])("takes the fields of %s, whose order does not count", async (_name, formOf) => {
    const { tape, replay } = await recording(answering("found"));
    await sendForm(tape, formOf({ text: "a b&c", nonce: "1", lang: "en" }));
    const again = await replay();
    const loose = again.scope({ match: { ignore: ["nonce"] } });
    expect(await sendForm(again, formOf({ lang: "en", nonce: "1", text: "a b&c" }))).toBe("found");
    expect(await sendForm(again, formOf({ lang: "en", nonce: "2", text: "a b&c" }))).toMatch(MISS);
    expect(await sendForm(loose, formOf({ lang: "en", nonce: "2", text: "a b&c" }))).toBe("found");
    expect(await sendForm(loose, formOf({ lang: "de", nonce: "2", text: "a b&c" }))).toMatch(MISS);
  });

  test.each(["$.user", "/user", "headers.x-run", "a..b", "meta*", "**", "messages[-1]", "request.body.user"])(
    "refuses %s, which can never apply",
    (entry) => expect(tapeFor({ match: { ignore: [entry] } })).rejects.toThrow(`match.ignore[0]: "${entry}"`),
  );
});

test("JSON lines that are labelled as JSON are recorded and replayed", async () => {
  const { tape, replay } = await recording(answering("found"));
  const send = ({ url }, text) => answerOf(post(`${url}/openai/bulk`, text));
  await send(tape, '{"a":1}\n{"a":2}\n');
  const again = await replay();
  expect(await send(again, '{"a":1}\n{"a":2}\n')).toBe("found");
  expect(await send(again, '{"a":1}\n{"a":')).toMatch(/not valid JSON.* on line 2/);
});

test("match.headers makes the named headers count, and stores no other", async () => {
  const match = { headers: ["X-Tier"] };
  const { tape, replay, cassettes } = await recording(answering("gold", "free"), { match });
  const say = (server, tier) =>
    answerOf(chat(server, ask("Hi"), { headers: { "x-tier": tier, "x-run": "1" } }));
  for (const tier of ["gold", "free"]) await say(tape, tier);
  const again = await replay({ match });
  expect([await say(again, "free"), await say(again, "gold")]).toEqual(["free", "gold"]);
  expect(await say(again, "other")).toMatch(/the setting `headers\.x-tier` changed/);
  expect(readCassettes(cassettes).map(({ request }) => Object.keys(request.headers))).toEqual([
    ["x-tier"],
    ["x-tier"],
  ]);
});

test("match.by order plays a folder as it was recorded, and then misses", async () => {
  const match = { by: "order" };
  const { tape, replay } = await recording(answering("one", "two", "three", "other"), { match });
  const converse = async (scope, prompts) => {
    const answers = [];
    for (const prompt of prompts) answers.push(await answerOf(chat(scope, ask(prompt))));
    return answers;
  };
  await converse(tape.scope({ folder: "a" }), ["Z", "A", "Z"]);
  await converse(tape.scope({ folder: "b" }), ["B"]);
  const again = await replay();
  expect(await converse(again.scope({ folder: "a", match }), ["1", "2", "3", "4"])).toEqual([
    "one",
    "two",
    "three",
    expect.stringMatching(/Takes play in order, and .*a has no more/),
  ]);
});

test("a miss names the nearest in the scope's own folder first, and the way to record", async () => {
  const tape = await serving({
    "mine/a.json": cassetteOf(ask("Something else"), ""),
    "other/b.json": cassetteOf(ask("Hi", { seed: 1 }), ""),
  });
  const scope = tape.scope({ folder: "mine", recordHint: "Set RECORD={provider}" });
  expect(await answerOf(chat(scope, ask("Hi")))).toMatch(
    /nearest is \S*mine\/a\.json.*other\/b\.json is nearer\. Set RECORD=openai$/,
  );
});

describe("where folders disagree", () => {
  const answer = (text, status = 200) => {
    const cassette = { ...cassetteOf(ask("Hi"), text), version: 2 };
    cassette.takes[0].status = status;
    return cassette;
  };

  test("a scope with neither folder misses, and is told of both", async () => {
    const tape = await serving({ "bad_key/a.json": answer("no", 401), "hello/a.json": answer("Hello") });
    expect(await answerOf(chat(tape, ask("Hi")))).toMatch(/several folders.*bad_key.*hello/);
    expect(await answerOf(chat(tape.scope({ folder: "hello" }), ask("Hi")))).toBe("Hello");
  });

  test.each([
    ["they give the same answer", { "a/a.json": answer("one"), "b/a.json": answer("one") }],
    [
      "a file at the top settles it",
      { "a/a.json": answer("two"), "b/a.json": answer("three"), "z.json": answer("one") },
    ],
    [
      "format 1 gives the first by path",
      { "a/a.json": cassetteOf(ask("Hi"), "one"), "b/a.json": cassetteOf(ask("Hi"), "two") },
    ],
  ])("it is answered if %s", async (_name, files) => {
    expect(await answerOf(chat(await serving(files), ask("Hi")))).toBe("one");
  });
});

tapeTest({ cassettes: "test/fixtures/format-1/cassettes", env: {}, quiet: true })(
  "a miss under the Vitest fixture names its variable",
  async ({ tape }) => {
    expect(await answerOf(chat(tape, ask("Never recorded")))).toMatch(
      /run the test with TOKENTAPE_RECORD=openai$/,
    );
    tape.reset();
  },
);
