import { createAnthropic } from "@ai-sdk/anthropic";
import { expect } from "vitest";
import { anthropicFor, KEY, said } from "../support/targets.js";
import { join, statusOf } from "./common.js";

export const messages = {
  format: "messages",
  endings: {
    stop: "end_turn",
    length: "max_tokens",
    filter: "refusal",
    tools: "tool_use",
    sequence: "stop_sequence",
  },
  statusOf,
  badLimit: {
    error: {
      type: "error",
      error: { type: "invalid_request_error", message: expect.stringContaining("max_tokens") },
    },
  },
  vercel: (tape, { provider, model }) =>
    createAnthropic({ baseURL: `${tape.url}/${provider}/v1`, apiKey: KEY })(model),
  vercelReasoning: { anthropic: { thinking: { type: "enabled", budgetTokens: 1024 } } },
  send: (tape, { provider, model, stream }, { prompt, limit = 1024, stop, tools }) =>
    anthropicFor(tape, provider).messages.create({
      model,
      stream,
      messages: said(prompt),
      max_tokens: limit,
      stop_sequences: stop,
      tools: tools?.map(({ name, parameters }) => ({ name, input_schema: parameters })),
    }),
  assemble(events, stream) {
    const content = events.flatMap((event) => (stream ? event.content_block : event.content) ?? []);
    const pieces = stream ? events.map(({ delta }) => delta ?? {}) : [...content, ...events];
    const fragments = (index) =>
      join(events, (event) => (event.index === index ? event.delta?.partial_json : ""));
    return {
      text: join(pieces, (piece) => piece.text),
      reasoning: join(pieces, (piece) => piece.thinking),
      calls: content.flatMap(({ type, name, input }, index) =>
        type === "tool_use" ? { name, json: stream ? fragments(index) : JSON.stringify(input) } : [],
      ),
      ending: join(pieces, (piece) => piece.stop_reason),
      output: events.findLast(({ usage }) => usage)?.usage.output_tokens,
    };
  },
};
