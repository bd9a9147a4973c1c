import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { audioOf } from "../../src/media/audio.js";
import { imageOf } from "../../src/media/image.js";
import { aimock } from "../harness/peers.js";
import { figure, row, table, verdict } from "../harness/report.js";
import { type Contender, tokentape } from "../harness/servers.js";
import { describeRate, type Entrant, race } from "../harness/throughput.js";
import { postBytes, textOf } from "../harness/wire.js";
import { newFolder, writeFiles } from "../harness/workload.js";

const SAID = "The weather in Oslo is cold today, with sleet in the afternoon and a clear night to follow.";
const FOUND = `${SAID} ${SAID}`;
const sound = (text: string, format: "mp3" | "pcm" | "wav"): Buffer =>
  audioOf({ type: "audio", pieces: [text] }, format).bytes;
const IMAGE = {
  b64Json: imageOf(
    { type: "image", pieces: [] },
    { format: "png", width: 1024, height: 1024 },
  ).bytes.toString("base64"),
};
const PHOTO = randomBytes(1_500_000).toString("base64");
const HEADERS = { "x-goog-api-key": "test", "anthropic-version": "2023-06-01" };

/** The same length in every turn, so that the speech is too. */
const numbered = (turn: number): string => `${SAID} ${String(turn).padStart(7, "0")}`;
const json =
  (path: string, bodyOf: (text: string) => object) =>
  (prefix: string, turn: number): Buffer =>
    postBytes(prefix + path, bodyOf(numbered(turn)), HEADERS);

function upload(path: string, fields: Record<string, string>, name: string, file: Buffer): Case["request"] {
  const field = (head: string): string => `--cut\r\ncontent-disposition: form-data; name=${head}\r\n\r\n`;
  const others = Object.entries(fields).map(([key, value]) => `${field(`"${key}"`)}${value}\r\n`);
  return (prefix, turn) => {
    const opening = `${others.join("")}${field('"prompt"')}${numbered(turn)}\r\n${field(name)}`;
    const closing = "\r\n--cut--\r\n";
    const length = opening.length + file.length + closing.length;
    const head = `POST ${prefix}${path} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer test\r\ncontent-type: multipart/form-data; boundary=cut\r\ncontent-length: ${length}\r\n\r\n`;
    return Buffer.concat([Buffer.from(head + opening), file, Buffer.from(closing)]);
  };
}

interface Case {
  readonly name: string;
  readonly provider: string;
  request(prefix: string, turn: number): Buffer;
  /** aimock's fixture, with as much in it as we generate. */
  readonly response: object;
  /** Our rule's reply, where the answer is not generated. */
  readonly reply?: object;
  /** In the first answer. */
  readonly mark: string;
}

const gemini = (method: string, more: object): Case["request"] =>
  json(`/v1beta/models/${method}`, (text) => ({ contents: [{ role: "user", parts: [{ text }] }], ...more }));
const hear = (fields: Record<string, string>, text: string): Case["request"] =>
  upload("/v1/audio/transcriptions", fields, '"file"; filename="a.wav"', sound(text, "wav"));
const speak = (format: string): Case["request"] =>
  json("/v1/audio/speech", (input) => ({ model: "tts-1", voice: "alloy", input, response_format: format }));

const CASES: Case[] = [
  {
    name: "Speech, 7 s of MP3",
    provider: "openai",
    request: speak("mp3"),
    response: { audio: sound(numbered(0), "mp3").toString("base64") },
    mark: "D",
  },
  {
    name: "Speech, 7 s of WAV",
    provider: "openai",
    request: speak("wav"),
    response: { audio: sound(numbered(0), "wav").toString("base64"), format: "wav" },
    mark: "WAVE",
  },
  {
    name: "Transcription of 48 KB",
    provider: "openai",
    request: hear({ model: "whisper-1" }, SAID.slice(0, 15)),
    response: { transcription: { text: SAID.slice(0, 42) } },
    mark: '"text"',
  },
  {
    name: "Transcription of 580 KB, streamed",
    provider: "openai",
    request: hear({ model: "gpt-4o-transcribe", stream: "true" }, FOUND),
    response: { transcription: { text: FOUND } },
    mark: "transcript.text.done",
  },
  {
    name: "An image",
    provider: "openai",
    request: json("/v1/images/generations", (prompt) => ({ model: "gpt-image-1", prompt })),
    response: { image: IMAGE },
    mark: "iVBOR",
  },
  {
    name: "A rule's image of 1.5 MB",
    provider: "openai",
    request: json("/v1/images/generations", (prompt) => ({ model: "gpt-image-1", prompt })),
    reply: { image: { $base64: PHOTO } },
    response: { image: { b64Json: PHOTO } },
    mark: PHOTO.slice(0, 20),
  },
  {
    name: "An edit",
    provider: "openai",
    request: upload(
      "/v1/images/edits",
      { model: "gpt-image-1" },
      '"image"; filename="a.png"',
      Buffer.from(IMAGE.b64Json, "base64"),
    ),
    response: { image: IMAGE },
    mark: "iVBOR",
  },
  {
    name: "Imagen",
    provider: "gemini",
    request: json("/v1beta/models/imagen-4:predict", (prompt) => ({
      instances: [{ prompt }],
      parameters: { sampleCount: 1 },
    })),
    response: { image: IMAGE },
    mark: "iVBOR",
  },
  {
    name: "Gemini's speech",
    provider: "gemini",
    request: gemini("gemini-2.5-flash-preview-tts:generateContent", {
      generationConfig: { responseModalities: ["AUDIO"] },
    }),
    response: { audio: { b64Json: sound(numbered(0), "pcm").toString("base64"), contentType: "audio/L16" } },
    mark: "inlineData",
  },
  {
    name: "Web search in Responses, streamed",
    provider: "openai",
    request: json("/v1/responses", (input) => ({
      model: "gpt-4o",
      stream: true,
      store: false,
      input,
      tools: [{ type: "web_search" }],
    })),
    response: { content: FOUND, webSearches: ["weather Oslo"] },
    mark: "web_search_call",
  },
  {
    name: "Web search in Messages, streamed",
    provider: "anthropic",
    request: json("/v1/messages", (content) => ({
      model: "claude-sonnet-4-5",
      max_tokens: 999,
      stream: true,
      messages: [{ role: "user", content }],
      tools: [{ type: "web_search_20250305", name: "web_search" }],
    })),
    response: { content: FOUND },
    mark: "message_stop",
  },
  {
    name: "Grounding in Gemini, streamed",
    provider: "gemini",
    request: gemini("gemini-2.5-flash:streamGenerateContent?alt=sse", { tools: [{ googleSearch: {} }] }),
    response: { content: FOUND },
    mark: "STOP",
  },
];

function entrant(contender: Contender, prefix: string, { request, mark }: Case): Entrant {
  return {
    contender,
    traffic: {
      request: (turn) => request(prefix, turn),
      check(received, turn) {
        assert(received.status === 200 && received.isWhole, `status ${received.status}`);
        if (turn === 0) assert(textOf(received).includes(mark), `${contender.name} sent no ${mark}`);
      },
    },
  };
}

/** aimock has hosted tools only in Responses. In the other two formats it sends the text alone. */
export async function media(): Promise<void> {
  table(
    "Media and hosted tools, generated here and a fixture in aimock, no request sent twice: requests a second (server CPU a request)",
    ...["Work", "tokentape", "aimock", "× aimock", "Target"],
  );
  for (const one of CASES) {
    const fixtures = writeFiles([one], ({ response }) => [
      "0.json",
      JSON.stringify({ fixtures: [{ match: {}, response, chunkSize: 5 }] }),
    ]);
    const rates = await race([
      entrant(
        tokentape(newFolder(), { rules: one.reply ? [{ reply: one.reply }] : [] }),
        `/${one.provider}`,
        one,
      ),
      entrant(aimock(fixtures), "", one),
    ]);
    const ratio = (rates[0]?.perSecond ?? 0) / (rates[1]?.perSecond ?? 0);
    row(one.name, ...rates.map(describeRate), figure(ratio), verdict("2×", ratio >= 2));
  }
}
