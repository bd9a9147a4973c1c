import { createGateway } from "ai";
import { KEY } from "../support/targets.js";
import { join } from "./common.js";

export const gatewayFor = (tape) =>
  createGateway({ baseURL: `${tape.baseURL("vercel")}/v3/ai`, apiKey: KEY });

/** The AI SDK's default provider, which speaks the SDK's own format. */
export const gateway = {
  format: "ai_sdk",
  endings: {
    stop: "stop",
    length: "length",
    filter: "content-filter",
    tools: "tool-calls",
    sequence: "stop",
  },
  statusOf: (error) => error.statusCode,
  vercel: (tape, { model }) => gatewayFor(tape)(model),
  vercelReasoning: { anthropic: { thinking: { type: "enabled" } } },
  async send(tape, { model, stream }, { prompt, limit, stop, tools }) {
    const result = await gatewayFor(tape)(model)[stream ? "doStream" : "doGenerate"]({
      prompt: [{ role: "user", content: [{ type: "text", text: prompt }] }],
      maxOutputTokens: limit,
      stopSequences: stop,
      tools: tools?.map(({ name, parameters }) => ({ type: "function", name, inputSchema: parameters })),
    });
    return result.stream ?? result;
  },
  assemble(events) {
    const parts = events.flatMap((event) => event.content ?? event);
    const said = (kind) =>
      join(parts, ({ type, text, delta }) => (type?.startsWith(kind) ? (text ?? delta) : ""));
    const { finishReason, usage, error } = events.at(-1) ?? {};
    return {
      text: said("text"),
      reasoning: said("reasoning"),
      calls: parts
        .filter(({ type }) => type === "tool-call")
        .map(({ toolName, input }) => ({ name: toolName, json: input })),
      ending: finishReason?.unified ?? "",
      output: usage?.outputTokens.total,
      ...(error && { error }),
    };
  },
};
