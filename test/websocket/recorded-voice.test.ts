import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { promptOfSession } from "../../src/cassettes/socket.js";
import { resolveOperation } from "../../src/protocols/operation.js";
import { buildProfiles } from "../../src/providers/index.js";
import { readCassettes, scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { connect, recorder, startProvider, urlOf } from "./support.js";
import {
  agentCall,
  chunksOf,
  liveCall,
  liveClient,
  RESULT,
  realtimeClient,
  SCRIPT,
  silence,
  utterance,
} from "./voice.js";

const BY_HAND = { audio: { input: { turn_detection: null } } };
const MB = 1024 * 1024;

/** Records from another tokentape, which stands in for the provider. */
async function recording(script, { record = "openai", ...options } = {}) {
  const provider = await tapeFor();
  provider.script(script);
  const made = await recorder({ record, ...options }, { url: `${provider.url}/${record}` });
  return { ...made, provider };
}

/** Says each in turn, and gives the answers, or the error that ended them. */
async function talk(tape, utterances, { size = 960, byHand = false } = {}) {
  const client = await realtimeClient(tape, byHand ? BY_HAND : {});
  const answers = [];
  for (const audio of utterances) {
    client.speak(audio, size);
    if (byHand) for (const type of ["input_audio_buffer.commit", "response.create"]) client.send(type);
    const { response } = await client.until("response.done").catch(() => ({}));
    if (!response) return client.events.at(-1).error.message;
    answers.push(response.output[0].content[0].transcript);
  }
  await client.close();
  return answers;
}

describe.each([[false], [true]])("turns committed by hand: %s", (byHand) => {
  const [first, second] = [utterance(400), utterance(700)];
  async function recorded() {
    const { tape, replay } = await recording(["One.", "Two."]);
    expect(await talk(tape, [first, second], { byHand })).toEqual(["One.", "Two."]);
    return replay;
  }

  test("the same audio matches however it is cut, and other audio misses", async () => {
    const server = await (await recorded())();
    for (const size of [1920, 333, MB])
      expect(await talk(server, [first, second], { size, byHand })).toEqual(["One.", "Two."]);
    server.verify();
    expect(await talk(server, [first, utterance(800)], { byHand })).toMatch(
      /audio.*differs after \d+ bytes.*ignore/,
    );
  });

  test.each([[{ by: "order" }], [{ ignore: ["audio"] }]])(
    "with %j, audio of any length will do, turn by turn",
    async (match) => {
      const replay = await recorded();
      for (const bytes of [10_000, 600_000])
        expect(
          await talk(await replay({ match }), [randomBytes(bytes), randomBytes(bytes)], {
            size: 1920,
            byHand,
          }),
        ).toEqual(["One.", "Two."]);
    },
  );
});

test("audio that stops short of the recording's is a miss once it is committed", async () => {
  const { tape, replay } = await recording(["One."]);
  await talk(tape, [utterance()], { byHand: true });
  expect(await talk(await replay(), [utterance().subarray(0, 9600)], { byHand: true })).toContain(
    "stops after 9600 bytes",
  );
});

test("bare binary audio is one stream too, and may end in more silence", async () => {
  const audio = randomBytes(9600);
  const provider = await startProvider((socket) => {
    let size = 0;
    socket.on("message", (data) => {
      size += data.length;
      if (size === audio.length) socket.send("heard");
    });
  });
  const send = async (tape, bytes, size) => {
    const client = await connect(urlOf(tape, "/v1/listen"));
    for (const chunk of chunksOf(bytes, size)) client.send(chunk);
    await client.until(1);
    await client.close();
    return client.got;
  };
  const { tape, replay } = await recorder({}, provider);
  await send(tape, audio, 960);
  const server = await replay();
  expect(await send(server, Buffer.concat([audio, silence(100)]), 1920)).toEqual(["heard"]);
  server.verify();
});

describe("recording again", () => {
  async function sessionsAfter(runs, options = {}) {
    const cassettes = scratchFolder();
    for (const [transcript, audio] of runs) {
      const { tape } = await recording([{ transcript, text: "Yes." }], { cassettes, ...options });
      const client = await realtimeClient(tape, {
        audio: { input: { turn_detection: null, transcription: {} } },
      });
      client.speak(audio, 48_000);
      for (const type of ["input_audio_buffer.commit", "response.create"]) client.send(type);
      await client.until("response.done");
      await client.close();
      await tape.close();
      // A run is told from the one before by the time at which it started.
      await sleep(2);
    }
    return { count: readCassettes(cassettes)[0].takes.length, files: readdirSync(cassettes) };
  }

  test("replaces a session that was spoken again, and its audio file", async () => {
    const runs = ["Is it open?", "Is it open?", "Is it open now?"].map((words, index) => [
      words,
      randomBytes(MB + index * 960),
    ]);
    const { count, files } = await sessionsAfter(runs);
    expect([count, files.length]).toEqual([1, 2]);
  });

  test("keeps one in which other words were heard, unless any audio will do", async () => {
    const runs = ["Is it open?", "Book me a table for two."].map((words) => [words, randomBytes(9600)]);
    expect((await sessionsAfter(runs)).count).toBe(2);
    expect((await sessionsAfter(runs, { match: { ignore: ["audio"] } })).count).toBe(1);
  });
});

test("long audio lies in a file beside its cassette, and replays byte for byte", async () => {
  const [said, answer] = [randomBytes(2 * MB), Buffer.concat([silence(10), randomBytes(MB)])];
  const { tape, replay, cassettes } = await recording([{ audio: answer, text: "Long." }]);
  const call = async (server, size) => {
    const client = await realtimeClient(server, BY_HAND);
    client.speak(said, size);
    for (const type of ["input_audio_buffer.commit", "response.create"]) client.send(type);
    await client.until("rate_limits.updated").catch(() => {});
    await client.close();
    return client.events;
  };
  const live = await call(tape, 9600);
  const server = await replay();
  expect(await call(server, 4802)).toEqual(live);
  const [audio, cassette] = [".audio", ".json"].map((end) =>
    join(
      cassettes,
      readdirSync(cassettes).find((name) => name.endsWith(end)),
    ),
  );
  expect(statSync(cassette).size).toBeLessThan(0.3 * MB);
  rmSync(audio);
  expect((await call(server, 9600)).at(-1).error.message).toMatch(/\.audio, which holds.*ENOENT/);
});

describe.each([
  ["openai", agentCall],
  ["gemini", liveCall],
])("a recorded call on %s", (record, call) => {
  test("replays through its SDK, and reads as a conversation", async () => {
    const { tape, replay } = await recording(SCRIPT, { record });
    expect((await call(tape)).result).toEqual(RESULT);
    const server = await replay();
    expect((await call(server)).result).toEqual(RESULT);
    server.verify();
    const [{ socket, request }] = server.requests;
    const { messages, tools } = promptOfSession(
      socket,
      resolveOperation(request, buildProfiles().get(record)),
    );
    expect(tools.map(({ name }) => name)).toEqual(["weather"]);
    expect(
      messages.flatMap(({ role, text, toolCalls }) =>
        role === "system" ? [] : `${role}: ${toolCalls?.[0].name ?? text}`,
      ),
    ).toEqual([
      `user: ${RESULT.heard[0]}`,
      "assistant: weather",
      "tool: sunny",
      `assistant: ${SCRIPT[1]}`,
      `user: ${RESULT.heard[1]}`,
      `assistant: ${RESULT.said}`,
    ]);
  });
});

test.each([
  [
    "openai",
    async (tape, text) => {
      const client = await realtimeClient(tape);
      client.say(text);
      await client.until("response.done").catch(() => {});
      await client.close();
    },
  ],
  [
    "gemini",
    async (tape, turns) => {
      const { session, turn } = await liveClient(tape);
      session.sendClientContent({ turns });
      await turn().catch(() => {});
      session.close();
    },
  ],
])("a miss on %s has a cause, in the user's terms", async (record, ask) => {
  const { tape, replay } = await recording(["Paris."], { record });
  await ask(tape, "What is the capital of France?");
  const server = await replay();
  await ask(server, "What is the capital of Spain?");
  const [{ miss, message }] = server.requests;
  expect(miss).toMatchObject({
    remedy: "record",
    nearest: expect.stringMatching(/\.json$/),
    changes: [
      { kind: "wording", diff: ["- What is the capital of France?", "+ What is the capital of Spain?"] },
    ],
  });
  expect(message).toMatch(/the user's words.*France.*Spain.*To record it/);
});

test("so has a miss on the Responses API's WebSocket", async () => {
  const ask = async (tape, input) => {
    const client = await realtimeClient(tape, undefined, urlOf(tape, "/v1/responses"));
    client.send("response.create", { model: "gpt-4o", input });
    await client.until("response.completed").catch(() => {});
    await client.close();
  };
  const { tape, replay } = await recording(["Paris."]);
  await ask(tape, "The capital of France?");
  const server = await replay();
  await ask(server, "The capital of Spain?");
  expect(server.requests[0].miss.changes).toMatchObject([{ title: "the user's words changed" }]);
});
