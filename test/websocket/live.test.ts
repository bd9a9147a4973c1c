import { GoogleGenAI } from "@google/genai";
import { expect, test } from "vitest";
import { speakingMs, tone } from "../../src/media/tone.js";
import { manualClock } from "../support/clock.js";
import { tapeFor } from "../support/http.js";
import { connect } from "./support.js";
import { LIVE_CONFIG, liveCall, liveClient, RESULT, SCRIPT, wordsIn } from "./voice.js";

const TEXT = { responseModalities: ["TEXT"] };
const textIn = (messages) => messages.map(({ text }) => text ?? "").join("");

test("runs a script with a tool call and an interruption", async () => {
  const tape = await tapeFor();
  tape.script(SCRIPT).fail({ type: "stall", after: 3 }, { toolResult: "sunny" });
  const { result, messages } = await liveCall(tape);
  expect(result).toEqual(RESULT);
  expect(messages.filter(({ serverContent }) => serverContent?.interrupted)).toHaveLength(1);
  const [, , last] = tape.requests;
  expect(last).toMatchObject({
    format: "gemini_live",
    prompt: RESULT.heard[1],
    answer: { text: RESULT.said },
  });
  const kept = last.request.body.contents[3].parts[0].text;
  expect([SCRIPT[1].startsWith(kept), kept.length < 20]).toEqual([true, true]);
  tape.verify();
});

test.each([[{}], [{ vertexai: true }]])("answers in text, with usage, for %j", async (options) => {
  const tape = await tapeFor();
  tape.reply("France", "Paris.");
  const { session, turn } = await liveClient(tape, TEXT, options);
  session.sendClientContent({ turns: "The capital of France?" });
  const messages = await turn();
  expect(textIn(messages)).toBe("Paris.");
  expect(messages.at(-1).usageMetadata.responseTokenCount).toBeGreaterThan(0);
});

test("a turn is complete once its audio can have been played, and has words only if asked", async () => {
  const clock = manualClock();
  const tape = await tapeFor({ speed: 1, clock, pace: { firstTokenMs: 0, tokensPerSecond: 1e9 } });
  tape.reply("Hi.");
  const { session, messages, next, turn } = await liveClient(tape);
  for (const interrupts of [true, false]) {
    session.sendRealtimeInput({ text: "Hello" });
    await next(({ data }) => data);
    clock.advance(1);
    await next(({ serverContent }) => serverContent?.generationComplete);
    if (interrupts) session.sendClientContent({ turns: "Wait", turnComplete: false });
    else clock.advance(speakingMs("Hi."));
    expect((await turn()).some(({ serverContent }) => serverContent.interrupted)).toBe(interrupts);
  }
  const audio = Buffer.concat(messages.flatMap(({ data }) => (data ? Buffer.from(data, "base64") : [])));
  expect([audio.length, wordsIn(messages)]).toEqual([2 * 48 * speakingMs("Hi."), ""]);
});

test("speech cancels a call that has no result yet", async () => {
  const tape = await tapeFor();
  tape.script([SCRIPT[0], "Never mind."]);
  const { session, speak, turn } = await liveClient(tape, LIVE_CONFIG);
  speak();
  const [{ id, name }] = (await turn()).at(-1).toolCall.functionCalls;
  speak();
  expect((await turn())[0].toolCallCancellation).toEqual({ ids: [id] });
  session.sendToolResponse({ functionResponses: { id, name, response: {} } });
  expect(wordsIn(await turn())).toBe("Never mind.");
  expect(JSON.stringify(tape.requests[1].request.body.contents)).not.toContain(id);
});

test("the client can mark its turns itself, or end its stream of audio", async () => {
  const tape = await tapeFor();
  tape.script(["One.", "Two."]);
  const manual = await liveClient(tape, {
    ...TEXT,
    realtimeInputConfig: { automaticActivityDetection: { disabled: true } },
  });
  manual.session.sendRealtimeInput({ activityStart: {} });
  manual.speak();
  manual.session.sendRealtimeInput({ activityEnd: {} });
  expect(textIn(await manual.turn())).toBe("One.");
  const automatic = await liveClient(tape, TEXT);
  automatic.speak(tone(300, 16_000));
  automatic.session.sendRealtimeInput({ audioStreamEnd: true });
  expect(textIn(await automatic.turn())).toBe("Two.");
});

test("a handle takes the conversation up after a fault has closed it", async () => {
  const tape = await tapeFor();
  tape.script(["One.", "Two."]).fail({ type: "error", message: "Oops" }, "second");
  const first = await liveClient(tape, { ...TEXT, sessionResumption: {} });
  first.session.sendClientContent({ turns: "first" });
  await first.turn();
  const { newHandle: handle } = (await first.next((message) => message.sessionResumptionUpdate))
    .sessionResumptionUpdate;
  first.session.sendClientContent({ turns: "second" });
  await expect(first.turn()).rejects.toThrow("1011 Oops");
  const again = await liveClient(tape, { ...TEXT, sessionResumption: { handle } });
  again.session.sendClientContent({ turns: "second" });
  expect(textIn(await again.turn())).toBe("Two.");
  expect(tape.requests[2].request.body.contents).toHaveLength(3);
});

test("an ephemeral token locks its setup, and is good once", async () => {
  const tape = await tapeFor();
  tape.reply({ system: "pirate" }, "Arr.");
  const httpOptions = { apiVersion: "v1alpha", baseUrl: `${tape.url}/gemini` };
  const liveConnectConstraints = {
    model: "gemini-live",
    config: { ...TEXT, systemInstruction: "Be a pirate." },
  };
  const { name: apiKey } = await new GoogleGenAI({ apiKey: "test", httpOptions }).authTokens.create({
    config: { liveConnectConstraints },
  });
  const { session, turn } = await liveClient(tape, {}, { apiKey, httpOptions });
  session.sendClientContent({ turns: "Hi" });
  expect(textIn(await turn())).toBe("Arr.");
  await expect(liveClient(tape, {}, { apiKey, httpOptions })).rejects.toThrow("too many times");
});

test.each([
  [[{ clientContent: {} }], "must be a setup"],
  [[{ setup: {} }], "must name a model"],
  [
    [{ setup: { model: "m", generation_config: { response_modalities: ["TEXT", "AUDIO"] } } }],
    "one response modality",
  ],
  [[{ setup: { model: "m" } }, { nonsense: {} }], 'Unknown name "nonsense"'],
  [[{ setup: { model: "m" } }, { realtime_input: { activity_start: {} } }], "Explicit activity control"],
])("%j closes the session, and says why", async (messages, reason) => {
  const { url } = await tapeFor();
  const path = "//ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent?key=test";
  const client = await connect(`${url.replace("http", "ws")}/gemini${path}`);
  for (const message of messages) client.send(message);
  expect(await client.closed).toEqual({ code: 1007, reason: expect.stringContaining(reason) });
});
