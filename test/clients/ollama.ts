import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Ollama } from "ollama";
import { said } from "../support/targets.js";
import { join } from "./common.js";

export const ollamaFor = (tape) => new Ollama({ host: tape.baseURL("ollama") });

const shared = {
  statusOf: (error) => error.status_code,
  assemble: (lines) => ({
    text: join(lines, (line) => line.message?.content ?? line.response),
    reasoning: join(lines, (line) => (line.message ?? line).thinking),
    calls: lines
      .flatMap((line) => line.message?.tool_calls ?? [])
      .map((call) => ({ name: call.function.name, json: JSON.stringify(call.function.arguments) })),
    ending: join(lines, (line) => line.done_reason),
    output: lines.at(-1)?.eval_count,
  }),
};

const endings = { stop: "stop", length: "length", sequence: "stop" };

export const ollamaChat = {
  ...shared,
  format: "ollama_chat",
  endings: { ...endings, tools: "stop" },
  // The Vercel AI SDK has no provider of its own for Ollama, and reaches it through /v1.
  vercel: (tape, { model }) =>
    createOpenAICompatible({
      name: "ollama",
      baseURL: `${tape.baseURL("ollama")}/v1`,
      supportsStructuredOutputs: true,
    })(model),
  vercelReasoning: { ollama: { reasoningEffort: "low" } },
  send: (tape, { model, stream }, { prompt, limit, stop, tools }) =>
    ollamaFor(tape).chat({
      model,
      stream,
      messages: said(prompt),
      options: { num_predict: limit, stop },
      tools: tools?.map((tool) => ({ type: "function", function: tool })),
    }),
};

export const ollamaGenerate = {
  ...shared,
  format: "ollama_generate",
  endings,
  send: (tape, { model, stream }, { prompt, limit, stop }) =>
    ollamaFor(tape).generate({ model, stream, prompt, options: { num_predict: limit, stop } }),
};
