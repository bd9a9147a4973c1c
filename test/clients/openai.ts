import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect } from "vitest";
import { KEY, openaiFor, said } from "../support/targets.js";
import { join, statusOf } from "./common.js";

const sdkFor = (tape, { provider, connect }) => connect?.(tape) ?? openaiFor(tape, provider);
const usageOption = (stream) => (stream ? { include_usage: true } : undefined);
const ENDINGS = { stop: "stop", length: "length", filter: "content_filter", sequence: "stop" };

/** xAI leaves reasoning out of the completion's tokens, and counts it in the total. */
const outputOf = (usage) => (usage ? usage.total_tokens - usage.prompt_tokens : undefined);

const refusalOf = (param) => ({
  error: { type: "invalid_request_error", message: expect.stringContaining(`'${param}'`), param },
});

const vercelFor =
  (format) =>
  (tape, { provider, model }) =>
    createOpenAI({ baseURL: tape.baseURL(provider), apiKey: KEY })[format](model);

export const chat = {
  format: "chat",
  endings: { ...ENDINGS, tools: "tool_calls" },
  statusOf,
  badLimit: refusalOf("max_tokens"),
  vercel: vercelFor("chat"),
  send: (tape, target, { prompt, limit, stop, tools }) =>
    sdkFor(tape, target).chat.completions.create({
      model: target.model,
      stream: target.stream,
      stop,
      messages: said(prompt),
      max_tokens: limit,
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
      stream_options: usageOption(target.stream),
    }),
  assemble(events, stream) {
    const choices = events.flatMap((event) => event.choices);
    const deltas = choices.map(({ delta, message }) => (stream ? delta : message) ?? {});
    // Mistral's content may be a list of parts.
    const parts = deltas.flatMap(({ content }) => (Array.isArray(content) ? content : { text: content }));
    const calls = [];
    for (const [position, call] of deltas.flatMap((delta) => delta.tool_calls ?? []).entries()) {
      const index = call.index ?? position;
      calls[index] ??= { name: call.function.name, json: "" };
      calls[index].json += call.function.arguments;
    }
    return {
      text: join(parts, (part) => part.text),
      reasoning:
        join(deltas, (delta) => delta.reasoning_content ?? delta.reasoning) +
        join(parts, (part) => part.thinking?.[0].text),
      calls,
      ending: join(choices, (choice) => choice.finish_reason),
      output: outputOf(events.at(-1)?.usage),
    };
  },
};

/** Chat from a provider other than OpenAI, which the Vercel AI SDK reaches through another package. */
export const compatibleChat = {
  ...chat,
  vercel: (tape, { provider: name, model }) =>
    createOpenAICompatible({
      name,
      baseURL: tape.baseURL(name),
      apiKey: KEY,
      supportsStructuredOutputs: true,
    })(model),
};

export const responses = {
  format: "responses",
  endings: { stop: "completed", length: "max_output_tokens", filter: "content_filter", tools: "completed" },
  statusOf,
  badLimit: refusalOf("max_output_tokens"),
  vercel: vercelFor("responses"),
  vercelReasoning: { openai: { reasoningEffort: "high", reasoningSummary: "auto" } },
  send: (tape, target, { prompt, limit, tools }) =>
    sdkFor(tape, target).responses.create({
      model: target.model,
      stream: target.stream,
      input: prompt,
      max_output_tokens: limit,
      tools: tools?.map((tool) => ({ type: "function", ...tool })),
    }),
  assemble(events, stream) {
    const last = stream ? events.at(-1)?.response : events[0];
    const { output = [], status = "", incomplete_details, usage, error } = last ?? {};
    const deltas = (type, id) =>
      join(events, (event) => (event.type === type && (!id || event.item_id === id) ? event.delta : ""));
    return {
      text: stream ? deltas("response.output_text.delta") : last?.output_text,
      reasoning: join(output, (item) => item.summary?.[0]?.text),
      calls: output
        .filter(({ type }) => type === "function_call")
        .map(({ id, name, arguments: json }) => ({
          name,
          json: stream ? deltas("response.function_call_arguments.delta", id) : json,
        })),
      ending: incomplete_details?.reason ?? status,
      output: usage?.output_tokens,
      hidden: output.some(({ summary }) => summary?.length === 0)
        ? usage.output_tokens_details.reasoning_tokens
        : undefined,
      // The SDK only yields response.failed.
      ...(error && { error }),
    };
  },
};

export const completions = {
  format: "completions",
  endings: ENDINGS,
  statusOf,
  badLimit: refusalOf("max_tokens"),
  vercel: vercelFor("completion"),
  send: (tape, target, { prompt, limit = 1024, stop }) =>
    sdkFor(tape, target).completions.create({
      model: target.model,
      stream: target.stream,
      prompt,
      stop,
      max_tokens: limit,
      stream_options: usageOption(target.stream),
    }),
  assemble(events) {
    const choices = events.flatMap((event) => event.choices);
    return {
      text: join(choices, (choice) => choice.text),
      reasoning: "",
      calls: [],
      ending: join(choices, (choice) => choice.finish_reason),
      output: events.at(-1)?.usage?.completion_tokens,
    };
  },
};
