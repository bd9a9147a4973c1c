import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { compress, expand } from "../../src/media/g711.js";
import { SpeechDetector } from "../../src/media/speech-detector.js";
import { speakingMs, tone } from "../../src/media/tone.js";
import { wav } from "../../src/media/wav.js";
import { manualClock } from "../support/clock.js";
import { post, tapeFor } from "../support/http.js";
import { connect, urlOf } from "./support.js";
import { agentCall, chunksOf, RESULT, realtimeClient, SCRIPT, silence, utterance } from "./voice.js";

const TEXT = { output_modalities: ["text"] };
const BY_HAND = { audio: { input: { turn_detection: null, transcription: { model: "whisper-1" } } } };
const typesOf = (events) =>
  events.map(({ type }) => type).filter((type, index, all) => type !== all[index - 1]);

describe("the Agents SDK", () => {
  test("runs a script with a tool call and an interruption", async () => {
    const tape = await tapeFor();
    tape.script(SCRIPT).fail({ type: "stall", after: 12 }, { toolResult: "sunny" });
    const { result, events } = await agentCall(tape);
    expect(result).toEqual(RESULT);
    const ends = events.filter(({ type }) => type === "response.done").map(({ response }) => response);
    expect(ends.map(({ status }) => status)).toEqual(["completed", "cancelled", "completed"]);
    expect(ends[1].status_details).toEqual({ type: "cancelled", reason: "turn_detected" });
    expect(events.find(({ type }) => type === "conversation.item.truncated").item_id).toBe(
      ends[1].output[0].id,
    );
    expect(tape.requests.map(({ prompt, outcome }) => [prompt, outcome])).toEqual([
      [RESULT.heard[0], "completed"],
      [RESULT.heard[0], "aborted"],
      [RESULT.heard[1], "completed"],
    ]);
    expect(tape.requests[2]).toMatchObject({
      format: "realtime",
      tools: ["weather"],
      answer: { text: RESULT.said },
    });
    tape.verify();
  });
});

describe("turns", () => {
  test("a text turn has the documented events, each with its own id", async () => {
    const tape = await tapeFor();
    tape.reply("France", "Paris, of course.");
    const client = await realtimeClient(tape, TEXT);
    client.say("The capital of France?");
    const { rate_limits } = await client.until("rate_limits.updated");
    expect(typesOf(client.events)).toEqual(
      `session.created session.updated conversation.item.added conversation.item.done response.created
      response.output_item.added conversation.item.added response.content_part.added response.output_text.delta
      response.output_text.done response.content_part.done conversation.item.done response.output_item.done
      response.done rate_limits.updated`.split(/\s+/),
    );
    expect(new Set(client.events.map(({ event_id }) => event_id)).size).toBe(client.events.length);
    expect(client.events.at(-2).response.output[0].content).toEqual([
      { type: "output_text", text: "Paris, of course." },
    ]);
    expect(rate_limits.map(({ name }) => name)).toEqual(["requests", "tokens"]);
  });

  test.each([
    ["audio/pcm", 48],
    ["audio/pcmu", 8],
    ["audio/pcma", 8],
  ])("speech in %s lasts as long as its words, and is heard as speech", async (type, bytesPerMs) => {
    const tape = await tapeFor();
    tape.reply("Good morning to you.");
    const format = { type };
    const client = await realtimeClient(tape, { audio: { input: { format }, output: { format } } });
    client.say("Hi");
    await client.until("response.done");
    const said = client.audio();
    expect(said.length).toBe(speakingMs("Good morning to you.") * bytesPerMs);
    client.speak(said);
    expect((await client.until("input_audio_buffer.speech_started")).audio_start_ms).toBe(0);
  });

  test("a rule's WAV file is sent as bare samples, and an MP3 is refused", async () => {
    const tape = await tapeFor();
    const samples = Buffer.from(tone(1700)).reverse();
    tape.script([{ audio: wav(samples), text: "Hello" }, { audio: Buffer.from("ID3 and so on") }]);
    const client = await realtimeClient(tape);
    client.say("Hi");
    await client.until("response.done");
    expect(client.audio().equals(samples)).toBe(true);
    client.say("Again");
    expect((await client.until("response.done")).response.status_details.error.message).toContain(
      "16-bit mono WAV",
    );
  });

  test("turns are found by loudness, at the same times however the audio is cut", async () => {
    const audio = Buffer.concat([silence(1000), utterance(400), tone(10), silence(700), utterance(250)]);
    for (const size of [959, 1920, audio.length]) {
      const client = await realtimeClient(await tapeFor());
      client.speak(audio, size);
      await client.until("response.done");
      await client.until("response.done");
      const times = client.events.flatMap((event) => event.audio_start_ms ?? event.audio_end_ms ?? []);
      expect(times).toEqual([700, 1900, 2410, 3460]);
      expect(client.events.filter(({ response }) => response?.status === "completed")).toHaveLength(2);
    }
  });

  test("a turn committed by hand is transcribed before any response, and can be retrieved", async () => {
    const tape = await tapeFor();
    tape.script([{ transcript: "Two teas, please.", text: "Coming up." }]);
    const client = await realtimeClient(tape, BY_HAND);
    client.speak(utterance());
    client.send("input_audio_buffer.commit");
    const { transcript, item_id } = await client.until(
      "conversation.item.input_audio_transcription.completed",
    );
    expect([transcript, tape.requests]).toEqual(["Two teas, please.", []]);
    client.send("conversation.item.retrieve", { item_id });
    const { item } = await client.until("conversation.item.retrieved");
    expect(item.content).toEqual([
      { type: "input_audio", transcript, audio: utterance().toString("base64") },
    ]);
    client.send("response.create");
    expect((await client.until("response.done")).response.usage.input_token_details.audio_tokens).toBe(10);
  });

  test("a transcription session takes a step for each turn", async () => {
    const tape = await tapeFor();
    tape.script([{ transcript: "One." }, { transcript: "Two." }]);
    const client = await realtimeClient(tape, undefined, urlOf(tape, "/v1/realtime?intent=transcription"));
    client.speak(Buffer.concat([utterance(), utterance()]));
    for (const words of ["One.", "Two."])
      expect((await client.until("conversation.item.input_audio_transcription.completed")).transcript).toBe(
        words,
      );
    expect(typesOf(client.events)).not.toContain("response.created");
    tape.verify();
  });

  test("truncation cuts the audio and drops the words", async () => {
    const tape = await tapeFor();
    tape.reply("This takes two seconds to say.");
    const client = await realtimeClient(tape);
    client.say("Hi");
    const { id: item_id } = (await client.until("response.done")).response.output[0];
    client.send("conversation.item.truncate", { item_id, content_index: 0, audio_end_ms: 2500 });
    expect((await client.until("error")).error.message).toBe(
      "Audio content of 2000ms is already shorter than 2500ms",
    );
    client.send("conversation.item.truncate", { item_id, content_index: 0, audio_end_ms: 500 });
    client.send("conversation.item.retrieve", { item_id });
    const [{ audio, transcript }] = (await client.until("conversation.item.retrieved")).item.content;
    expect([Buffer.byteLength(audio, "base64"), transcript]).toEqual([24_000, ""]);
  });

  test("a response can be cancelled before its first token, and one out of band goes on beside it", async () => {
    const tape = await tapeFor({ speed: 1, clock: manualClock() });
    const client = await realtimeClient(tape, TEXT);
    client.say("Hi");
    client.send("response.create");
    expect((await client.until("error")).error.code).toBe("conversation_already_has_active_response");
    client.send("response.create", { response: { conversation: "none", metadata: { for: "title" } } });
    const aside = (await client.until("response.created")).response;
    expect(aside).toMatchObject({ conversation_id: null, metadata: { for: "title" } });
    client.send("response.cancel");
    const { response } = await client.until("response.done");
    expect(response).toMatchObject({ metadata: null, status_details: { reason: "client_cancelled" } });
    client.send("response.cancel", { response_id: aside.id });
    expect((await client.until("response.done")).response.id).toBe(aside.id);
  });

  test.each([
    [{ type: "nonsense" }, "invalid_value"],
    [{ type: "session.update", session: { instructions: "x" } }, "missing_required_parameter"],
    [{ type: "session.update", session: { type: "realtime", modalities: ["text"] } }, "unknown_parameter"],
    [{ type: "input_audio_buffer.append", audio: "not base64!" }, "invalid_value"],
    [{ type: "input_audio_buffer.commit" }, "input_audio_buffer_commit_empty"],
    [{ type: "response.cancel" }, "response_cancel_not_active"],
    [{ type: "conversation.item.delete", item_id: "x" }, "item_delete_invalid_item_id"],
    [
      { type: "conversation.item.create", item: { type: "function_call_output", call_id: "x", output: "" } },
      "invalid_tool_call_id",
    ],
    [
      {
        type: "conversation.item.create",
        item: { type: "message", role: "assistant", content: [{ type: "text" }] },
      },
      "invalid_value",
    ],
  ])("%j gets an error, and the session goes on", async ({ type, ...fields }, code) => {
    const client = await realtimeClient(await tapeFor());
    client.send(type, { ...fields, event_id: "mine" });
    expect((await client.until("error")).error).toMatchObject({ code, event_id: "mine" });
    client.say("Hi");
    expect((await client.until("response.done")).response.status).toBe("completed");
  });
});

describe("faults and limits", () => {
  test.each([
    [{ type: "status", status: 500 }, { type: "failed" }],
    [
      { type: "error", message: "Oops" },
      { type: "failed", error: { message: "Oops" } },
    ],
    [{ type: "length" }, { type: "incomplete", reason: "max_output_tokens" }],
    [{ type: "filter" }, { type: "incomplete", reason: "content_filter" }],
  ])("%j ends the response, and its step goes to the retry", async (fault, details) => {
    const tape = await tapeFor();
    tape.script(["The first answer.", "The second."]).fail(fault);
    const client = await realtimeClient(tape);
    client.say("Hi");
    const first = (await client.until("response.done")).response;
    expect(first.status_details).toMatchObject(details);
    client.send("response.create");
    const { id, output } = (await client.until("response.done")).response;
    expect([id === first.id, output[0].content[0].transcript]).toEqual([false, "The first answer."]);
  });

  test("a rate limit fails the response that is over it", async () => {
    const tape = await tapeFor({ rateLimit: { requests: 1 } });
    const client = await realtimeClient(tape, TEXT);
    client.say("One");
    expect((await client.until("rate_limits.updated")).rate_limits[0]).toMatchObject({
      limit: 1,
      remaining: 0,
    });
    client.say("Two");
    expect((await client.until("response.done")).response.status_details.error.code).toBe(
      "rate_limit_exceeded",
    );
  });

  test("under strict, only a rule answers", async () => {
    const tape = await tapeFor({ strict: true });
    await expect(connect(urlOf(tape))).rejects.toMatchObject({ status: 404 });
    tape.reply("known", "Yes.");
    const client = await realtimeClient(tape);
    client.say("Something else");
    expect((await client.until("error")).error.code).toBe("cassette_miss");
  });
});

describe("client secrets", () => {
  test.each([
    ["openai", "/v1"],
    ["azure", "/openai/v1"],
  ])("on %s, a secret carries its session's settings until it expires", async (provider, base) => {
    const clock = manualClock();
    const tape = await tapeFor({ clock });
    const baseURL = `${tape.url}/${provider}${base}`;
    const session = {
      type: "realtime",
      model: "gpt-realtime",
      instructions: "Be brief.",
      audio: { output: { voice: "marin" } },
    };
    const secret = await new OpenAI({ baseURL, apiKey: "test" }).realtime.clientSecrets.create({ session });
    expect(secret).toMatchObject({ value: expect.stringMatching(/^ek_/), session });
    expect(secret.expires_at * 1000).toBeGreaterThan(Date.now());
    const url = `${baseURL.replace("http", "ws")}/realtime`;
    const options = { protocols: ["realtime", `openai-insecure-api-key.${secret.value}`] };
    const client = await realtimeClient(tape, undefined, url, options);
    expect((await client.until("session.created")).session).toMatchObject(session);
    clock.advance(600_001);
    await expect(connect(url, options)).rejects.toMatchObject({ status: 401 });
  });

  test("Azure's deployment is the model, and WebRTC and the beta say that they are left out", async () => {
    const tape = await tapeFor();
    const url = `${tape.url.replace("http", "ws")}/azure/openai/realtime?api-version=1&deployment=voice`;
    expect((await (await realtimeClient(tape, undefined, url)).until("session.created")).session.model).toBe(
      "voice",
    );
    const call = await post(`${tape.url}/openai/v1/realtime/calls`, "v=0", {
      headers: { "content-type": "application/sdp" },
    });
    expect([call.status, (await call.json()).error.message]).toEqual([
      400,
      expect.stringContaining("WebRTC"),
    ]);
    const beta = connect(urlOf(tape), { headers: { "openai-beta": "realtime=v1" } });
    await expect(beta).rejects.toMatchObject({ status: 400, body: expect.stringContaining("beta") });
  });
});

describe("audio", () => {
  test.each(["ulaw", "alaw"])("every byte of %s comes back from its sample", (law) => {
    const samples = expand(Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), law);
    expect(expand(compress(samples, law), law)).toEqual(samples);
  });

  test("where speech is found does not depend on the cuts", () => {
    const edgesIn = (chunks) => {
      const detector = new SpeechDetector();
      return chunks.flatMap((chunk) =>
        detector.push(chunk, { rate: 8000 }, { threshold: 0.5, speechMs: 30, silenceMs: 50 }),
      );
    };
    const stretches = fc.array(fc.integer({ min: 1, max: 120 }), { maxLength: 8 });
    const property = fc.property(stretches, fc.integer({ min: 1, max: 999 }), (lengths, size) => {
      const audio = Buffer.concat(lengths.map((ms, index) => (index % 2 ? silence : tone)(ms, 8000)));
      expect(edgesIn(chunksOf(audio, size))).toEqual(edgesIn([audio]));
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
