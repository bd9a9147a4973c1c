import { createAzure } from "@ai-sdk/azure";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createVertex } from "@ai-sdk/google-vertex";
import { createOpenAI } from "@ai-sdk/openai";
import {
  experimental_generateSpeech,
  experimental_transcribe,
  generateImage,
  generateText,
  streamText,
} from "ai";
import { AzureOpenAI } from "openai";
import { describe, expect, test } from "vitest";
import { audioOf } from "../../src/media/audio.js";
import { durationMs } from "../../src/media/duration.js";
import { genaiFor } from "../clients/genai.js";
import { hasFfmpeg, probe } from "../support/ffmpeg.js";
import { post } from "../support/http.js";
import { KEY, openaiFor, said, sharedTape } from "../support/targets.js";
import { all, bytesOf, FOUR_SECONDS, fromBase64, PNG, recordingOf, sidesOf, WAV } from "./support.js";

const shared = sharedTape();
const openai = (provider = "openai") => openaiFor(shared.tape, provider);
const vercel = () => createOpenAI({ baseURL: shared.tape.baseURL("openai"), apiKey: KEY });
const SPEECH = { model: "gpt-4o-mini-tts", voice: "alloy", input: FOUR_SECONDS };
const hear = (fields = {}) =>
  openai().audio.transcriptions.create({ model: "whisper-1", file: recordingOf(), ...fields });

describe.skipIf(!hasFfmpeg)("ffprobe accepts what is served", () => {
  test.each(["mp3", "opus", "aac", "flac", "wav"])("speech, and Chat's audio, in %s", async (format) => {
    const codec_name = format === "wav" ? "pcm_s16le" : format;
    const speech = await bytesOf(openai().audio.speech.create({ ...SPEECH, response_format: format }));
    expect(await probe(speech)).toMatchObject({ codec_name });
    if (format !== "aac") expect(durationMs(speech) / 1000).toBeCloseTo(4, 1);
    const { choices } = await openai().chat.completions.create({
      model: "gpt-audio",
      messages: said("Hi"),
      modalities: ["text", "audio"],
      audio: { voice: "alloy", format },
    });
    expect(await probe(fromBase64(choices[0].message.audio.data))).toMatchObject({ codec_name });
  });

  test.each([
    ["png", "png"],
    ["jpeg", "mjpeg"],
    ["webp", "webp"],
  ])("an image in %s", async (output_format, codec_name) => {
    const { data } = await openai().images.generate({
      model: "gpt-image-1",
      prompt: "A cat",
      size: "1536x1024",
      output_format,
    });
    expect(await probe(fromBase64(data[0].b64_json))).toMatchObject({
      codec_name,
      width: 1536,
      height: 1024,
    });
  });

  test.each([
    ["srt", "subrip"],
    ["vtt", "webvtt"],
  ])("subtitles in %s", async (response_format, codec_name) => {
    shared.tape.reply({ transcript: "One. Two!" });
    expect(await probe(Buffer.from(await hear({ response_format })))).toMatchObject({
      codec_name,
      nb_read_frames: "2",
    });
  });
});

describe("speech", () => {
  test("lasts as long as its text at that speed, streamed or not", async () => {
    const request = { ...SPEECH, response_format: "pcm", speed: 2 };
    const plain = await bytesOf(openai().audio.speech.create(request));
    expect(plain.length).toBe(2 * 48_000);
    const stream = await (await openai().audio.speech.create({ ...request, stream_format: "sse" })).text();
    const events = stream
      .trim()
      .split("\n\n")
      .map((event) => JSON.parse(event.slice(6)));
    expect(events.pop()).toMatchObject({
      type: "speech.audio.done",
      usage: { output_tokens: expect.any(Number) },
    });
    expect(events.length).toBeGreaterThan(1);
    expect(Buffer.concat(events.map(({ audio }) => fromBase64(audio))).equals(plain)).toBe(true);
  });

  test("in Chat, the SDK joins a stream, and the next turn names it", async () => {
    shared.tape.reply(FOUR_SECONDS);
    const request = {
      model: "gpt-audio",
      modalities: ["text", "audio"],
      audio: { voice: "alloy", format: "pcm16" },
    };
    const { audio } = await openai()
      .chat.completions.stream({ ...request, messages: said("Hi") })
      .finalMessage();
    expect([audio.transcript, fromBase64(audio.data).length]).toEqual([FOUR_SECONDS, 4 * 48_000]);
    const messages = [...said("Hi"), { role: "assistant", audio: { id: audio.id } }, ...said("More")];
    expect(
      (await openai().chat.completions.create({ ...request, messages })).choices[0].message.content,
    ).toBeNull();
  });

  test("Gemini reads its text aloud", async () => {
    const request = {
      model: "gemini-2.5-flash-preview-tts",
      contents: FOUR_SECONDS,
      config: { responseModalities: ["AUDIO"] },
    };
    const { models } = genaiFor(shared.tape, "gemini");
    for (const response of [
      await models.generateContent(request),
      ...(await all(models.generateContentStream(request))),
    ]) {
      const { mimeType, data } = response.candidates[0].content.parts[0].inlineData;
      expect([mimeType, fromBase64(data).length]).toEqual(["audio/L16;codec=pcm;rate=24000", 4 * 48_000]);
    }
  });
});

describe("transcription", () => {
  test("is generated in each form, with the file's own length", async () => {
    const { text, usage } = await hear();
    expect([text, usage]).toEqual([
      expect.stringMatching(/^\w.{20,}[.?]$/),
      { type: "duration", seconds: 4 },
    ]);
    shared.tape.reply({ transcript: "Hei på deg. Ha det!" });
    expect(await hear({ response_format: "text" })).toBe("Hei på deg. Ha det!\n");
    const timed = await hear({
      response_format: "verbose_json",
      language: "no",
      timestamp_granularities: ["word", "segment"],
    });
    expect(timed).toMatchObject({ language: "norwegian", duration: 4, segments: [{ start: 0 }, { end: 4 }] });
    expect(timed.words.map(({ word }) => word)).toEqual(["Hei", "på", "deg", "Ha", "det"]);
    const diarized = await hear({ model: "gpt-4o-transcribe-diarize", response_format: "diarized_json" });
    expect(diarized.segments.map(({ speaker }) => speaker)).toEqual(["A", "B"]);
    expect(await openai().audio.translations.create({ model: "whisper-1", file: recordingOf() })).toEqual({
      text: "Hei på deg. Ha det!",
    });
  });

  test("streams", async () => {
    const events = await all(hear({ model: "gpt-4o-transcribe", stream: true, include: ["logprobs"] }));
    const done = events.pop();
    expect(done).toMatchObject({
      type: "transcript.text.done",
      text: events.map(({ delta }) => delta).join(""),
      usage: { type: "tokens" },
    });
    expect(events.flatMap(({ logprobs }) => logprobs)).toEqual(done.logprobs);
  });
});

describe("images", () => {
  test("several differ, and a link can be fetched with no key, even when strict", async () => {
    const { data } = await openai().images.generate({ prompt: "A cat", n: 2, size: "256x256" });
    const files = await Promise.all(data.map(({ url }) => bytesOf(fetch(url))));
    expect([sidesOf(files[0]), files[0].equals(files[1]), data[0].b64_json]).toEqual([
      "256x256",
      false,
      undefined,
    ]);
    const scope = shared.tape.scope("strict", { strict: true }).reply({ image: PNG });
    const given = await openaiFor(scope, "openai").images.generate({ model: "dall-e-3", prompt: "A cat" });
    expect((await bytesOf(fetch(given.data[0].url))).equals(PNG)).toBe(true);
  });

  test("are edited and varied, and stream", async () => {
    const image = new File([PNG], "cat.png");
    const request = {
      model: "gpt-image-1",
      prompt: "A hat",
      size: "1024x1536",
      partial_images: 2,
      stream: true,
    };
    for (const [name, stream] of [
      ["generation", openai().images.generate(request)],
      ["edit", openai().images.edit({ ...request, image: [image, image] })],
    ]) {
      const events = await all(stream);
      expect(events.map(({ type }) => type)).toEqual(
        ["partial_image", "partial_image", "completed"].map((stage) => `image_${name}.${stage}`),
      );
      expect(events.map(({ b64_json }) => sidesOf(fromBase64(b64_json)))).toEqual(Array(3).fill("1024x1536"));
    }
    expect(
      (await openai().images.createVariation({ image, n: 3, response_format: "b64_json" })).data,
    ).toHaveLength(3);
  });

  test.each(["gemini", "vertex"])("%s draws, by Gemini and by Imagen", async (provider) => {
    const { models } = genaiFor(shared.tape, provider);
    const request = {
      model: "gemini-2.5-flash-image",
      contents: "A cat",
      config: { imageConfig: { aspectRatio: "16:9" } },
    };
    for (const response of [
      await models.generateContent(request),
      (await all(models.generateContentStream(request))).at(-1),
    ])
      expect(sidesOf(fromBase64(response.candidates[0].content.parts.at(-1).inlineData.data))).toBe(
        "1344x768",
      );
    const config = { numberOfImages: 2, aspectRatio: "3:4" };
    const answer = await post(
      `${shared.tape.baseURL(provider)}/v1beta1/${provider === "vertex" ? "publishers/google/" : ""}models/imagen-4.0-generate-001:predict`,
      {
        instances: [{ prompt: "A cat" }],
        parameters: { sampleCount: config.numberOfImages, aspectRatio: config.aspectRatio },
      },
    );
    const { predictions } = await answer.json();
    expect(predictions.map(({ bytesBase64Encoded: data }) => sidesOf(fromBase64(data)))).toEqual([
      "896x1280",
      "896x1280",
    ]);
  });

  test("Google's SDK reads Imagen", async () => {
    const { generatedImages } = await genaiFor(shared.tape, "vertex").models.generateImages({
      model: "imagen-4.0-generate-001",
      prompt: "A cat",
    });
    expect(generatedImages.map(({ image }) => sidesOf(fromBase64(image.imageBytes)))).toEqual(
      Array(4).fill("1024x1024"),
    );
  });
});

describe("the AI SDK", () => {
  const google = () =>
    createGoogleGenerativeAI({ baseURL: `${shared.tape.baseURL("gemini")}/v1beta`, apiKey: KEY });
  const azure = () =>
    createAzure({
      baseURL: `${shared.tape.baseURL("azure")}/openai`,
      apiKey: KEY,
      useDeploymentBasedUrls: true,
    });

  test.each([
    ["OpenAI", vercel],
    ["Azure", azure],
  ])("speaks, hears and draws with %s", async (_name, provider) => {
    const { audio } = await experimental_generateSpeech({
      model: provider().speech("tts-1"),
      text: FOUR_SECONDS,
    });
    const heard = await experimental_transcribe({
      model: provider().transcription("whisper-1"),
      audio: audio.uint8Array,
      providerOptions: { openai: {} },
    });
    expect(heard.text).toMatch(/\w/);
    expect(heard.durationInSeconds).toBeCloseTo(4, 1);
    for (const model of ["dall-e-3", "gpt-image-1"]) {
      const { image } = await generateImage({ model: provider().image(model), prompt: "A cat" });
      expect(sidesOf(Buffer.from(image.uint8Array))).toBe("1024x1024");
    }
    const edited = await generateImage({
      model: provider().image("gpt-image-1"),
      prompt: { text: "A hat", images: [PNG] },
    });
    expect(edited.image.mediaType).toBe("image/png");
  });

  test("gets Google's images", async () => {
    const vertex = createVertex({
      baseURL: `${shared.tape.baseURL("vertex")}/v1/publishers/google`,
      apiKey: KEY,
    });
    // The SDK's next major refuses Imagen's models before it sends anything.
    const imagen = google().specificationVersion === "v3" ? ["imagen-4.0-generate-001"] : [];
    for (const name of [...imagen, "gemini-2.5-flash-image"])
      for (const model of [google().image(name), vertex.image(name)])
        expect((await generateImage({ model, prompt: "A cat" })).images).toHaveLength(1);
    const request = { model: google()("gemini-2.5-flash-image"), prompt: "A cat" };
    for (const result of [await generateText(request), streamText(request)])
      expect(await result.files).toMatchObject([{ mediaType: "image/png" }]);
  });
});

describe("other hosts", () => {
  const azure = () =>
    new AzureOpenAI({
      endpoint: shared.tape.baseURL("azure"),
      apiKey: KEY,
      apiVersion: "1",
      deployment: "mine",
    });
  const clientOf = (host) => (host === "azure" ? azure() : openai(host));

  test.each(["azure", "groq", "together", "openrouter", "zai"])("%s speaks and hears", async (host) => {
    const speech = await bytesOf(clientOf(host).audio.speech.create({ ...SPEECH, response_format: "wav" }));
    expect(speech.equals(WAV)).toBe(true);
    expect(
      (await clientOf(host).audio.transcriptions.create({ model: "any", file: recordingOf() })).text,
    ).toMatch(/\w/);
  });

  test.each(["azure", "xai", "together", "vercel", "zai"])("%s draws", async (host) => {
    const { data } = await clientOf(host).images.generate({
      model: "any",
      prompt: "A cat",
      width: 640,
      height: 480,
    });
    expect([sidesOf(fromBase64(data[0].b64_json)), sidesOf(await bytesOf(fetch(data[0].url)))]).toEqual([
      "640x480",
      "640x480",
    ]);
  });

  test("in their own forms", async () => {
    const mp3 = audioOf({ type: "audio", pieces: [FOUR_SECONDS] }, "mp3").bytes;
    expect(
      fromBase64((await (await openai("mistral").audio.speech.create(SPEECH)).json()).audio_data).equals(mp3),
    ).toBe(true);
    expect((await bytesOf(post(`${shared.tape.url}/xai/v1/tts`, { text: FOUR_SECONDS }))).equals(mp3)).toBe(
      true,
    );
    const { choices } = await openai("openrouter").chat.completions.create({
      model: "any",
      messages: said("A cat"),
      modalities: ["image", "text"],
    });
    expect(choices[0].message.images[0].image_url.url).toMatch(/^data:image\/png;base64,iVBOR/);
  });
});

test.each([
  ["openai/v1/audio/speech", { ...SPEECH, response_format: "wma" }, "Supported values are: 'mp3'"],
  ["groq/audio/speech", { ...SPEECH, response_format: "mulaw" }, "Invalid value: 'mulaw'"],
  ["openai/v1/audio/speech", { ...SPEECH, input: "x".repeat(4097) }, "input"],
  ["openai/v1/audio/speech", { ...SPEECH, speed: 0 }, "speed"],
  ["openai/v1/audio/transcriptions", { model: "whisper-1" }, "'file'"],
  ["openai/v1/images/generations", { prompt: "A cat", output_format: "gif" }, "'gif'"],
  ["openai/v1/images/generations", { model: "gpt-image-1", prompt: "A cat", size: "99999x1" }, "size"],
  ["openai/v1/images/generations", { model: "dall-e-3", prompt: "A cat", size: "256x256" }, "'1792x1024'"],
  ["openai/v1/images/generations", { prompt: "A cat", n: { toString: 1 } }, "'n'"],
  [
    "openai/v1/chat/completions",
    {
      model: "gpt-audio",
      messages: said("Write 20000 words"),
      modalities: ["audio"],
      audio: { format: "wav" },
      n: 9,
    },
    "20 minutes",
  ],
  ["openai/v1/images/edits", { prompt: "A cat" }, "'image'"],
  [
    "openai/v1/chat/completions",
    { model: "gpt-4o", messages: said("Hi"), modalities: ["audio"] },
    "does not support audio",
  ],
  [
    "openai/v1/chat/completions",
    {
      model: "gpt-audio",
      messages: said("Hi"),
      modalities: ["audio"],
      audio: { format: "wav" },
      stream: true,
    },
    "'pcm16'",
  ],
  [
    "gemini/v1beta/models/imagen-4:predict",
    { instances: [{ prompt: "A cat" }], parameters: { aspectRatio: "wide" } },
    "wide",
  ],
])("%s refuses case %#", async (path, body, message) => {
  const response = await post(`${shared.tape.url}/${path}`, body);
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(message)]);
});
