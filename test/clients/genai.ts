import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createVertex } from "@ai-sdk/google-vertex";
import { GoogleGenAI } from "@google/genai";
import { expect } from "vitest";
import { KEY } from "../support/targets.js";
import { join, statusOf } from "./common.js";

/** With a key, it never looks for Google's default credentials. */
export function genaiFor(tape, provider) {
  const httpOptions = { baseUrl: tape.baseURL(provider) };
  return new GoogleGenAI({ vertexai: provider === "vertex", apiKey: KEY, httpOptions });
}

const thinking = { thinkingConfig: { includeThoughts: true } };

export const genai = {
  format: "gemini",
  endings: { stop: "STOP", length: "MAX_TOKENS", filter: "SAFETY", tools: "STOP", sequence: "STOP" },
  statusOf,
  badLimit: { message: expect.stringMatching(/max_output_tokens.*INVALID_ARGUMENT/) },
  // It skips any event that does not begin with its data line.
  reframe: "lost",
  vercel: (tape, { provider, model }) =>
    provider === "vertex"
      ? createVertex({ baseURL: `${tape.baseURL(provider)}/v1/publishers/google`, apiKey: KEY })(model)
      : createGoogleGenerativeAI({ baseURL: `${tape.baseURL(provider)}/v1beta`, apiKey: KEY })(model),
  // It leaves minItems, minimum and the like out of the schemas that it sends to Google.
  vercelDropsBounds: true,
  vercelReasoning: { google: thinking, vertex: thinking },
  send(tape, { provider, model, stream }, { prompt, limit, stop, tools }) {
    const functionDeclarations = tools?.map(({ name, parameters }) => ({
      name,
      parametersJsonSchema: parameters,
    }));
    const config = {
      maxOutputTokens: limit,
      stopSequences: stop,
      tools: tools && [{ functionDeclarations }],
    };
    const { models } = genaiFor(tape, provider);
    return models[stream ? "generateContentStream" : "generateContent"]({ model, contents: prompt, config });
  },
  assemble(events) {
    const candidates = events.flatMap((event) => event.candidates ?? []);
    const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
    const { candidatesTokenCount = 0, thoughtsTokenCount = 0 } = events.at(-1)?.usageMetadata ?? {};
    return {
      text: join(parts, ({ text, thought }) => (thought ? "" : text)),
      reasoning: join(parts, ({ text, thought }) => (thought ? text : "")),
      calls: events
        .flatMap((event) => event.functionCalls ?? [])
        .map(({ name, args }) => ({ name, json: JSON.stringify(args) })),
      ending:
        events[0]?.promptFeedback?.blockReason ?? join(candidates, (candidate) => candidate.finishReason),
      output: candidatesTokenCount + thoughtsTokenCount,
      hidden: (!parts.some(({ thought }) => thought) && thoughtsTokenCount) || undefined,
    };
  },
};

export const interactions = {
  format: "interactions",
  endings: { stop: "completed", length: "incomplete", tools: "requires_action", sequence: "completed" },
  statusOf: (error) => error.status ?? error.statusCode,
  send: (tape, { provider, model, stream }, { prompt, limit, stop, tools }) =>
    genaiFor(tape, provider).interactions.create(
      {
        model,
        stream,
        input: prompt,
        generation_config: { max_output_tokens: limit, stop_sequences: stop },
        tools: tools?.map((tool) => ({ type: "function", ...tool })),
      },
      { maxRetries: 0 },
    ),
  assemble(events, stream) {
    const steps = events.flatMap((event) => event.steps ?? event.step ?? []);
    const deltas = (index) =>
      events.flatMap((event) => ((index ?? event.index) === event.index && event.delta) || []);
    const last = events.at(-1) ?? {};
    const { status = "", usage } = (stream ? last.interaction : last) ?? {};
    return {
      text: join(stream ? deltas() : steps.flatMap((step) => step.content ?? []), (item) => item.text),
      reasoning:
        join(steps, (step) => step.summary?.[0].text) + join(deltas(), (delta) => delta.content?.text),
      calls: steps.flatMap(({ name, arguments: given }, index) =>
        name
          ? { name, json: stream ? join(deltas(index), (delta) => delta.arguments) : JSON.stringify(given) }
          : [],
      ),
      ending: status,
      output: usage && usage.total_output_tokens + usage.total_thought_tokens,
      ...(last.error && { error: last.error }),
    };
  },
};
