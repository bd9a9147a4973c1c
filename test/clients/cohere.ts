import { createCohere } from "@ai-sdk/cohere";
import { CohereClientV2 } from "cohere-ai";
import { expect } from "vitest";
import { KEY, said } from "../support/targets.js";
import { join } from "./common.js";

export const cohereFor = (tape) => new CohereClientV2({ token: KEY, environment: tape.baseURL("cohere") });

export const cohere = {
  format: "cohere_chat",
  endings: { stop: "COMPLETE", length: "MAX_TOKENS", tools: "TOOL_CALL", sequence: "STOP_SEQUENCE" },
  statusOf: (error) => error.statusCode,
  badLimit: { body: { message: expect.stringContaining("max_tokens") } },
  vercel: (tape, { model }) => createCohere({ baseURL: tape.baseURL("cohere"), apiKey: KEY })(model),
  vercelReasoning: { cohere: { thinking: { type: "enabled" } } },
  send: (tape, { model, stream }, { prompt, limit, stop, tools }) =>
    cohereFor(tape)[stream ? "chatStream" : "chat"](
      {
        model,
        messages: said(prompt),
        maxTokens: limit,
        stopSequences: stop,
        tools: tools?.map((tool) => ({ type: "function", function: tool })),
      },
      { maxRetries: 0 },
    ),
  assemble(events) {
    const bodies = events.map((event) => event.delta ?? event);
    const blocks = bodies.flatMap(({ message }) => message?.content ?? []);
    const calls = [];
    for (const { id, function: call } of bodies.flatMap(({ message }) => message?.toolCalls ?? [])) {
      if (id) calls.push({ name: call.name, json: "" });
      calls.at(-1).json += call.arguments;
    }
    const { error, usage } = bodies.at(-1) ?? {};
    return {
      text: join(blocks, (block) => block.text),
      reasoning: join(blocks, (block) => block.thinking),
      calls,
      ending: join(bodies, (body) => body.finishReason),
      output: usage?.tokens.outputTokens,
      // The SDK only yields the event.
      ...(error && { error: new Error(error) }),
    };
  },
};
