import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { parseEvents } from "../../src/framing/sse.js";
import { MODELS } from "../support/targets.js";

export const CHUNKS = ["Grüße", " aus", " 東京", " 😀", " and", " good", "bye", "."];
export const TEXT = CHUNKS.join("");

function send(options, format, fields, prompt) {
  const messages = [{ role: "user", content: prompt }];
  if (format === "messages") {
    return new Anthropic(options).messages.create({ ...fields, messages, max_tokens: 1000 });
  }
  const client = new OpenAI(options);
  if (format === "chat") return client.chat.completions.create({ ...fields, messages });
  if (format === "responses") return client.responses.create({ ...fields, input: prompt });
  return client.completions.create({ ...fields, prompt, max_tokens: 1000 });
}

/** A fetch that notes each read. It reads only when the SDK does, so it hides no loss of data. */
function tap(seen) {
  return async (url, init) => {
    const response = await fetch(url, init);
    Object.assign(seen, { status: response.status, headers: response.headers, headAt: performance.now() });
    const reader = response.body.getReader();
    const pull = async (controller) => {
      const { done, value } = await reader.read();
      if (done) return controller.close();
      seen.reads.push(Buffer.from(value));
      controller.enqueue(value);
    };
    const body = new ReadableStream({ pull, cancel: () => reader.cancel() }, { highWaterMark: 0 });
    return new Response(body, response);
  };
}

/** One call through the official SDK: what it gave the app (`events` or `body`, `error`), and what was on the wire. */
export async function call(scope, { provider, format }, { fault, stream = true, prompt = "Hello" } = {}) {
  const seen = { reads: [], events: [], startedAt: performance.now() };
  const options = {
    baseURL: scope.baseURL(provider, format),
    apiKey: "private-key",
    maxRetries: 0,
    logLevel: "off",
    fetch: tap(seen),
    defaultHeaders: fault ? { "x-tokentape-fault": JSON.stringify(fault) } : {},
  };
  try {
    const result = await send(options, format, { model: MODELS[provider], stream }, prompt);
    if (stream) for await (const event of result) seen.events.push(event);
    else seen.body = result;
  } catch (error) {
    seen.error = error;
  }
  const text = Buffer.concat(seen.reads).toString();
  const wire = parseEvents(text).map(({ data }) => data);
  return { ...seen, text, wire, endedAt: performance.now() };
}

/** The events that an SDK hands to the app, of those on the wire. */
export function visible(wire) {
  return wire
    .filter((data) => data !== "[DONE]")
    .map((data) => JSON.parse(data))
    .filter(({ type }) => type !== "ping");
}

export function textOf(events) {
  const pieceOf = ({ type, delta, choices }) =>
    type === "response.output_text.delta"
      ? delta
      : (delta?.text ?? choices?.[0]?.delta?.content ?? choices?.[0]?.text ?? "");
  return events.map(pieceOf).join("");
}

/** How an event or a plain body says the answer ended, if it does. */
export function endingOf(value) {
  const holder = value.response ?? value.delta ?? value.choices?.[0] ?? value;
  return holder.finish_reason ?? holder.stop_reason ?? holder.incomplete_details?.reason;
}

export const EARLY_ENDINGS = {
  length: { chat: "length", completions: "length", responses: "max_output_tokens", messages: "max_tokens" },
  filter: {
    chat: "content_filter",
    completions: "content_filter",
    responses: "content_filter",
    messages: "refusal",
  },
};

/** The newest entry of the request log, once it has ended. */
export async function lastEntry(scope) {
  const entry = scope.requests.at(-1);
  await entry.ended;
  return entry;
}
