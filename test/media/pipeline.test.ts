// Media take the same rules, faults, limits and recordings as text.
import { describe, expect, test } from "vitest";
import { loadConfigFile } from "../../src/server/config-file.js";
import { cassetteFiles, scratchFolder, writeFile } from "../support/folders.js";
import { post, tapeFor } from "../support/http.js";
import { openaiFor, said } from "../support/targets.js";
import { all, bytesOf, FOUR_SECONDS, fromBase64, PNG, recordingOf, WAV } from "./support.js";

const SPEECH = { model: "tts-1", voice: "alloy", input: FOUR_SECONDS };
const SHORT = WAV.subarray(0, 20_000);
const IMAGE = { model: "gpt-image-1", prompt: "A cat" };
const openai = (tape) => openaiFor(tape, "openai");
const hear = (tape, fields = {}) =>
  openai(tape).audio.transcriptions.create({
    model: "gpt-4o-transcribe",
    file: recordingOf("call.wav", SHORT),
    ...fields,
  });

/** Each fails where it can tell that its answer is not whole. */
const CALLS = {
  speech: async (tape) => (await bytesOf(openai(tape).audio.speech.create(SPEECH))).toString("base64"),
  transcription: async (tape) => (await hear(tape)).text,
  "streamed transcription": async (tape) =>
    (await all(hear(tape, { stream: true }))).find(({ type }) => type.endsWith("done")).text,
  image: async (tape) => (await openai(tape).images.generate(IMAGE)).data[0].b64_json,
  "streamed edit": async (tape) => {
    const events = await all(
      openai(tape).images.edit({
        ...IMAGE,
        image: new File([PNG], "a.png"),
        stream: true,
        partial_images: 1,
      }),
    );
    return events.find(({ type }) => type.endsWith("completed")).b64_json;
  },
  imagen: async ({ url }) => {
    const response = await post(`${url}/gemini/v1beta/models/imagen-4:predict`, {
      instances: [{ prompt: "A cat" }],
    });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return (await response.json()).predictions[0].bytesBase64Encoded;
  },
};

async function voiceAgent(tape) {
  const { text } = await hear(tape);
  const { choices } = await openai(tape).chat.completions.create({ model: "gpt-4o", messages: said(text) });
  if (choices[0].finish_reason !== "stop") throw new Error("cut short");
  const speech = await bytesOf(
    openai(tape).audio.speech.create({ ...SPEECH, input: choices[0].message.content }),
  );
  return [text, choices[0].message.content, speech.length];
}

describe("rules", () => {
  test("each step of a script waits for its own kind of request", async () => {
    const tape = (await tapeFor()).script([{ transcript: "Weather?" }, "Sleet.", { audio: WAV }]);
    expect(await voiceAgent(tape)).toEqual(["Weather?", "Sleet.", WAV.length]);
    expect(tape.requests.map(({ format, source }) => `${format} ${source}`)).toEqual([
      "transcription rule",
      "chat rule",
      "speech rule",
    ]);
  });

  test("a text, or a function, is for chat unless its rule names the media", async () => {
    const tape = (await tapeFor())
      .reply({ image: PNG })
      .reply(() => "Sleet.")
      .reply("Unused.");
    await voiceAgent(tape);
    expect(tape.requests.map(({ source }) => source)).toEqual(["generated", "rule", "generated"]);
    expect(fromBase64(await CALLS.image(tape)).equals(PNG)).toBe(true);
    expect(fromBase64(await CALLS.imagen(tape)).equals(PNG)).toBe(true);
    tape
      .reply({ format: "transcription", prompt: "b.wav" }, "B")
      .reply({ model: "gpt-4o-transcribe" }, ({ body }) => body.file.filename);
    expect([(await hear(tape, { file: recordingOf("b.wav") })).text, (await hear(tape)).text]).toEqual([
      "B",
      "call.wav",
    ]);
  });

  test("a refusal is the safety system's", async () => {
    const tape = (await tapeFor()).reply({ format: "images" }, { refusal: "No." });
    for (const name of ["image", "streamed edit"])
      await expect(CALLS[name](tape)).rejects.toMatchObject({ status: 400, code: "moderation_blocked" });
  });

  test("bytes come from base64, or from a file beside the config file", async () => {
    const folder = scratchFolder();
    writeFile(folder, "hello.txt", "hello");
    const rules = [
      { when: { path: "/blob" }, reply: { http: { body: { $file: "hello.txt" } } } },
      { reply: { audio: { $base64: WAV.toString("base64") } } },
    ];
    const tape = await tapeFor(await loadConfigFile(writeFile(folder, "config.json", { rules })));
    expect(await (await fetch(`${tape.url}/openai/v1/blob`)).text()).toBe("hello");
    expect(await CALLS.speech(tape)).toBe(WAV.toString("base64"));
    expect(() => tape.reply({ audio: { $file: "hello.txt" } })).toThrow("in a config file");
    await expect(
      loadConfigFile(writeFile(folder, "bad.json", { rules: [{ reply: { image: { $file: "no.png" } } }] })),
    ).rejects.toThrow("no.png");
  });
});

describe.each(Object.keys(CALLS))("%s", (name) => {
  const call = CALLS[name];

  test("takes faults and limits", async () => {
    const tape = await tapeFor();
    for (const fault of [
      { type: "status", status: 500 },
      "disconnect",
      ...(name.startsWith("streamed") ? ["error"] : []),
    ]) {
      tape.fail(fault);
      await expect(call(tape)).rejects.toThrow();
    }
    const rateLimit = { requests: 1 };
    const limited = await tapeFor({ providers: { openai: { rateLimit }, gemini: { rateLimit } } });
    await call(limited);
    await expect(call(limited)).rejects.toMatchObject({ status: 429 });
  });

  test("is recorded and replayed", async () => {
    const [upstream, cassettes] = [await tapeFor({ seed: 7 }), scratchFolder()];
    const record = name === "imagen" ? "gemini" : "openai";
    const recorder = await tapeFor({ cassettes, record, upstream: `${upstream.url}/${record}` });
    const live = await call(recorder);
    await recorder.close();
    expect(cassetteFiles(cassettes)).toHaveLength(1);
    const tape = await tapeFor({ cassettes, strict: true });
    expect(await call(tape)).toBe(live);
    expect(tape.requests[0].source).toBe("cassette");
  });

  test("is swept with no false finding", async () => {
    const report = await (await tapeFor()).sweep(call);
    expect(report).toMatchObject({ findings: [], unjudged: [] });
    expect(report.runs.length).toBeGreaterThan(7);
  });
});

test("a voice agent is swept, and a client that takes half a transcript is found", async () => {
  const tape = (await tapeFor()).script([{ transcript: "What is the weather in Oslo?" }, "Sleet."]);
  expect(await tape.sweep(voiceAgent)).toMatchObject({ findings: [], unjudged: [] });
  const naive = async (scope) =>
    (await all(hear(scope, { stream: true }))).map(({ delta = "" }) => delta).join("");
  expect((await (await tapeFor()).sweep(naive, { faults: ["truncate"] })).findings).not.toEqual([]);
});

test("another recording misses, and an image recorded whole can be streamed", async () => {
  const [upstream, cassettes] = [await tapeFor(), scratchFolder()];
  const recorder = await tapeFor({ cassettes, record: "openai", upstream: `${upstream.url}/openai` });
  const [image] = [await CALLS.image(recorder), await hear(recorder), await CALLS.speech(recorder)];
  await recorder.close();
  const tape = await tapeFor({ cassettes, strict: false });
  expect(await all(openai(tape).images.generate({ ...IMAGE, stream: true }))).toMatchObject([
    { b64_json: image },
  ]);
  await hear(tape, { file: recordingOf("call.wav", WAV.subarray(0, 9000)) });
  await (await openai(tape).audio.speech.create({ ...SPEECH, stream_format: "sse" })).text();
  await bytesOf(openai(tape).audio.speech.create({ ...SPEECH, voice: "echo" }));
  await openai(tape).audio.translations.create({
    model: "gpt-4o-transcribe",
    file: recordingOf("call.wav", SHORT),
  });
  expect(tape.requests.map(({ source }) => source)).toEqual(["converted", ...Array(4).fill("generated")]);

  // An update must not keep what was heard in other audio, or speech of other words.
  const strict = await tapeFor({ cassettes });
  await expect(hear(strict, { file: recordingOf("call.wav", WAV.subarray(0, 9000)) })).rejects.toThrow(
    "an attachment changed",
  );
  await expect(
    openai(strict).audio.speech.create({ ...SPEECH, input: `${FOUR_SECONDS} More.` }),
  ).rejects.toThrow("says other words");
  await expect(openai(strict).audio.speech.create({ ...SPEECH, voice: "echo" })).rejects.toThrow(
    "depends on the setting `voice`",
  );
});

test("a stream that sends [DONE] after its last event is judged in every run", async () => {
  const events = [
    { type: "transcript.text.delta", delta: "Hi" },
    { type: "transcript.text.done", text: "Hi" },
  ];
  const body = `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`;
  const tape = (await tapeFor()).reply({ http: { headers: { "content-type": "text/event-stream" }, body } });
  const report = await tape.sweep(CALLS["streamed transcription"], { faults: ["error"] });
  expect([report.runs.length, report.findings, report.unjudged]).toEqual([2, [], []]);
});

test("YAML's own bytes will do for a file", async () => {
  const config = writeFile(scratchFolder(), "config.yaml", "rules:\n  - reply: { audio: !!binary aGk= }\n");
  expect(await CALLS.speech(await tapeFor({ config }))).toBe("aGk=");
});
