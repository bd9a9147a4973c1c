import { once } from "node:events";
import { createServer } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterAll, beforeAll } from "vitest";
import { parseEvents, sse } from "../../src/framing/sse.js";
import { STREAM_ONLY } from "../../src/protocols/common/voice.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { CODECS } from "../../src/protocols/index.js";

const messages = [{ role: "user", content: "Hi" }];

export const REQUESTS = {
  chat: { model: "m", messages },
  responses: { model: "m", input: "Hi" },
  messages: { model: "m", max_tokens: 100, messages },
  completions: { model: "m", prompt: "Hi" },
};

export const FORMATS = Object.keys(REQUESTS);
/** The formats that hold a conversation, in a plain body as in a stream. */
export const PLAIN_AND_STREAMED = Object.keys(CODECS).filter(
  (format) => !CODECS[format].isMedia && CODECS[format].encodePlain !== STREAM_ONLY.encodePlain,
);

export const contextOf = (request, dialect = {}) => ({
  request,
  dialect: { ...STANDARD_DIALECT, ...dialect },
});
export const usageContext = (format, dialect = {}) =>
  contextOf({ ...REQUESTS[format], stream: true, stream_options: { include_usage: true } }, dialect);

export const answerOf = (parts, finish = "stop", more = {}) => ({
  id: "abc",
  model: "m",
  created: 1_700_000_000,
  choices: [{ parts, finish, ...more }],
  usage: { input: 7, output: 9, reasoning: 0 },
});

export const TEXT = { type: "text", pieces: ["Hé", "llo 🌍"] };
export const REASONING = { type: "reasoning", pieces: ["Let me ", "think"] };
export const callOf = (id) => ({ type: "tool", id, name: "forecast", pieces: ['{"city"', ':"Oslo"}'] });

export const framesOf = (events) => Array.from(events, (event) => sse.encode(event));
export const dataOf = (frames) =>
  parseEvents(frames.join("")).map(({ data }) => (data === "[DONE]" ? data : JSON.parse(data)));

export function read(format, frames, context = usageContext(format)) {
  const reader = CODECS[format].reader(context);
  for (const event of parseEvents(frames.join(""))) reader.push(event);
  return reader;
}

/** Choices with each part's pieces joined. */
export const joined = (choices) =>
  choices.map(({ parts, finish }) => ({
    parts: parts.map(({ pieces, ...part }) => ({ ...part, text: pieces.join("") })),
    finish,
  }));

/** A loopback server that answers with `stream`, keeps the last request, and has the official SDKs aimed at it. */
export function useServer() {
  const tape = { url: "", stream: "", request: undefined, assemble };
  const server = createServer(async (request, response) => {
    tape.request = JSON.parse(Buffer.concat(await request.toArray()).toString());
    response.writeHead(200, { "content-type": "text/event-stream" }).end(tape.stream);
  });
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    tape.url = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(() => {
    server.closeAllConnections();
    server.close();
  });

  /** The plain body that the official SDK makes of a stream. */
  async function assemble(format, frames) {
    tape.stream = frames.join("");
    const options = { baseURL: tape.url, apiKey: "test", maxRetries: 0 };
    const request = REQUESTS[format];
    if (format === "messages") return new Anthropic(options).messages.stream(request).finalMessage();
    const client = new OpenAI(options);
    if (format === "chat") return client.chat.completions.stream(request).finalChatCompletion();
    if (format === "responses") return client.responses.stream(request).finalResponse();
    const body = { choices: [] };
    for await (const { choices, ...fields } of await client.completions.create({
      ...request,
      stream: true,
    })) {
      Object.assign(body, fields);
      for (const { index, text, finish_reason } of choices) {
        body.choices[index] = { text: (body.choices[index]?.text ?? "") + text, finish_reason };
      }
    }
    return body;
  }
  return tape;
}
