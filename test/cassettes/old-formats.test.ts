import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { CassetteWriter } from "../../src/cassettes/writer.js";
import { Registry } from "../../src/providers/registry.js";
import { project } from "../commands/support.js";
import { cassetteFiles } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { AUDIO, converse, urlOf } from "../websocket/support.js";

// Releases 0.1.0 and 0.2.0 recorded these cassettes from made-up upstreams, and gave the answers in answers.json. Never rewrite them.
const exchangesOf = (format) =>
  JSON.parse(readFileSync(`test/fixtures/format-${format}/answers.json`, "utf8"));

function copyOf(format) {
  const copy = project();
  cpSync(`test/fixtures/format-${format}/cassettes`, copy.cassettes, { recursive: true });
  return copy;
}

async function replayed(format, cassettes, exchanges = exchangesOf(format)) {
  const tape = await tapeFor({ cassettes, speed: "max" });
  const results = [];
  for (const { request } of exchanges) {
    const { path, type = format === 1 ? "text/plain" : "application/json", body } = request;
    const response = await fetch(`${tape.url}${format === 1 ? "/openai" : ""}${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: "Bearer test", "content-type": type },
      body,
    });
    const base64 = Buffer.from(await response.arrayBuffer()).toString("base64");
    results.push({ request, response: { status: response.status, base64 } });
  }
  return results;
}

const versionsIn = (cassettes) =>
  cassetteFiles(cassettes).map((name) => JSON.parse(readFileSync(join(cassettes, name), "utf8")).version);

describe.each([
  [1, 15],
  [2, 11],
])("cassettes of format %i", (format, count) => {
  test("give the answers that their release gave", async () => {
    expect(exchangesOf(format)).toHaveLength(count);
    expect(await replayed(format, copyOf(format).cassettes)).toEqual(exchangesOf(format));
  });

  test("give them still once check --fix has rewritten them, and are not stale", async () => {
    const { cassettes, json } = copyOf(format);
    const { length } = cassetteFiles(cassettes);
    expect((await json(["check", "--fix"])).data.upgraded).toBe(length);
    expect(new Set(versionsIn(cassettes))).toEqual(new Set([3]));
    expect(await replayed(format, cassettes)).toEqual(exchangesOf(format));
    expect((await json(["ls"])).data.filter(({ stale }) => stale)).toEqual([]);
  });
});

describe("a conversation of format 2", () => {
  const [first, second, third] = exchangesOf(2);
  const fileOf = (cassettes, word) =>
    join(
      cassettes,
      cassetteFiles(cassettes).find((name) => name.includes(word)),
    );
  const send = (tape, { request }) => answerOf(chat({ url: `${tape.url}/s/agent` }, request.body));

  test("may have its files renamed", async () => {
    const { cassettes } = copyOf(2);
    for (const word of ["first", "second"])
      renameSync(fileOf(cassettes, word), join(cassettes, `agent/${word}.json`));
    expect(await replayed(2, cassettes)).toEqual(exchangesOf(2));
  });

  test("that has lost a turn stops only its later ones, and no recording", async () => {
    const { cassettes } = copyOf(2);
    rmSync(fileOf(cassettes, "second"));
    const others = exchangesOf(2).toSpliced(1, 2);
    expect(await replayed(2, cassettes, others)).toEqual(others);
    expect(await send(await tapeFor({ cassettes, strict: false }), third)).toMatch(
      /earlier turn .* is missing/,
    );

    const { tape, replay } = await recording(answering("new", "anew"), { cassettes });
    expect([await answerOf(chat(tape, ask("Other"))), await send(tape, second)]).toEqual(["new", "anew"]);
    await replay();
    expect(await replayed(2, cassettes, [first, third])).toEqual([first, third]);
  });

  test("becomes one file when a turn is recorded again, and the other conversations stay as they are", async () => {
    const { cassettes } = copyOf(2);
    const { tape } = await recording(answering("anew"), { cassettes, overwrite: true });
    expect(await send(tape, first)).toBe("anew");
    expect(versionsIn(cassettes)).toEqual([3, 2, 2, 2, 2, 2, 2]);
    expect(await replayed(2, cassettes, exchangesOf(2).slice(1))).toEqual(exchangesOf(2).slice(1));
  });

  test("keeps its later turns whole when the first is removed", async () => {
    const { cassettes } = copyOf(2);
    await new CassetteWriter(cassettes, new Registry()).edit("agent", (draft) =>
      draft.removeAll(draft.turns().filter(({ path }) => path.includes("first"))),
    );
    const [gone, ...rest] = await replayed(2, cassettes);
    expect([gone.response.status >= 400, rest]).toEqual([true, exchangesOf(2).slice(1)]);
  });
});

describe.each(["as 0.2.0 wrote them", "once check --fix has rewritten them"])("cassettes, %s,", (state) => {
  async function serving(folder) {
    const { cassettes, json } = project();
    cpSync(`test/fixtures/format-2/${folder}`, cassettes, { recursive: true });
    if (state.includes("--fix")) {
      await json(["check", "--fix"]);
      expect(new Set(versionsIn(cassettes))).toEqual(new Set([3]));
    }
    return tapeFor({ cassettes });
  }

  test("keep their variables and placeholders", async () => {
    const tape = await serving("variables");
    const client = new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test", maxRetries: 0 });
    const say = (text) => client.chat.completions.stream(ask(text)).finalContent();
    // The upstream repeated these prompts, as they were worded then.
    for (const prompt of [
      "cwd: /Users/bo/store, config in /Users/bo/.config",
      "Write /tmp/run-Qw7Rt2/out.txt",
      "Log in with PGPASSWORD=marlin42 now",
      "Who is user_2aB3cD4eF5gH6iJ7kL8mN9oP0q?",
    ])
      expect(await say(prompt)).toBe(prompt);
    expect(await say(`Today is ${new Date().toLocaleDateString("sv")}.`)).toBe("Noted.");
    await expect(say("Who is user_9zY8xW7vU6tS5rQ4pO3nM2lK1j?")).rejects.toThrow("no cassette");
  });

  test("keep every message of their WebSocket sessions", async () => {
    const tape = await serving("sessions");
    for (const [index, said] of ["hello", "a second conversation"].entries()) {
      const deltas = ["You said ", said.slice(0, 12), said.slice(12)];
      expect(await converse(urlOf(tape), said)).toMatchObject({
        got: [
          `{ "type": "session.created",  "session": {"id": "sess_${index + 1}"} }`,
          ...deltas.map((delta) => JSON.stringify({ type: "response.delta", delta })),
          JSON.stringify({ type: "response.done", id: `resp_${index + 1}` }),
          Buffer.concat([AUDIO, AUDIO]),
        ],
        closure: { code: 4001, reason: "done ✓" },
      });
    }
    tape.verify();
  });
});
