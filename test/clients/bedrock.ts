import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createBedrockAnthropic } from "@ai-sdk/amazon-bedrock/anthropic";
import {
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import { expect } from "vitest";
import { stringifyExact } from "../../src/support/json-text.js";
import { bedrockClient, say } from "../support/bedrock.js";
import { KEY, said } from "../support/targets.js";
import { messages } from "./anthropic.js";
import { join } from "./common.js";

const shared = {
  statusOf: (error) => error.$metadata.httpStatusCode,
  badLimit: { name: "ValidationException", message: expect.stringMatching(/max_?tokens/i) },
  reframe: "unreached",
};

const settingsFor = (tape) => ({ baseURL: tape.baseURL("bedrock"), apiKey: KEY, region: "us-east-1" });

export const converse = {
  ...shared,
  format: "converse",
  endings: { ...messages.endings, filter: "content_filtered" },
  vercel: (tape, { model }) => createAmazonBedrock(settingsFor(tape))(model),
  vercelReasoning: { bedrock: { reasoningConfig: { type: "enabled", budgetTokens: 1024 } } },
  async send(tape, { model, stream }, { prompt, limit, stop, tools }) {
    const specs = tools?.map(({ name, parameters }) => ({
      toolSpec: { name, inputSchema: { json: parameters } },
    }));
    const input = {
      modelId: model,
      messages: [say(prompt)],
      inferenceConfig: { maxTokens: limit, stopSequences: stop },
      toolConfig: specs && { tools: specs },
    };
    const answer = await bedrockClient(tape).send(
      new (stream ? ConverseStreamCommand : ConverseCommand)(input),
    );
    return stream ? answer.stream : answer;
  },
  assemble(events, stream) {
    const deltas = events.flatMap((event) => event.contentBlockDelta ?? []);
    const blocks = events.flatMap(
      (event) => event.output?.message.content ?? event.contentBlockStart?.start ?? [],
    );
    const indexes = events.flatMap((event) => event.contentBlockStart?.contentBlockIndex ?? []);
    const fragments = (at) =>
      join(deltas, ({ contentBlockIndex, delta }) =>
        contentBlockIndex === indexes[at] ? delta.toolUse.input : "",
      );
    const pieces = stream ? deltas.map(({ delta }) => delta) : blocks;
    return {
      text: join(pieces, (piece) => piece.text),
      reasoning: join(pieces, ({ reasoningContent: thought }) => (thought?.reasoningText ?? thought)?.text),
      calls: blocks.flatMap(({ toolUse }, at) =>
        toolUse ? { name: toolUse.name, json: stream ? fragments(at) : stringifyExact(toolUse.input) } : [],
      ),
      ending: join(events, (event) => (event.messageStop ?? event).stopReason),
      output: events.map((event) => (event.metadata ?? event).usage).findLast(Boolean)?.outputTokens,
    };
  },
};

const parse = (bytes) => JSON.parse(Buffer.from(bytes).toString());

async function* unwrap(chunks) {
  for await (const { chunk } of chunks) yield parse(chunk.bytes);
}

export const invoke = {
  ...messages,
  ...shared,
  vercel: (tape, { model }) => createBedrockAnthropic(settingsFor(tape))(model),
  async send(tape, { model, stream }, { prompt, limit = 1024, stop, tools }) {
    return invokeWith(tape, model, stream, {
      anthropic_version: "bedrock-2023-05-31",
      messages: said(prompt),
      max_tokens: limit,
      stop_sequences: stop,
      tools: tools?.map(({ name, parameters }) => ({ name, input_schema: parameters })),
    });
  },
};

export async function invokeWith(tape, modelId, stream, body) {
  const Command = stream ? InvokeModelWithResponseStreamCommand : InvokeModelCommand;
  const answer = await bedrockClient(tape).send(new Command({ modelId, body: JSON.stringify(body) }));
  return stream ? unwrap(answer.body) : parse(answer.body);
}

export const nova = {
  ...converse,
  vercel: undefined,
  send: (tape, { model, stream }, { prompt, limit, stop, tools }) =>
    invokeWith(tape, model, stream, {
      messages: [say(prompt)],
      inferenceConfig: { max_new_tokens: limit, stopSequences: stop },
      toolConfig: tools && {
        tools: tools.map(({ name, parameters }) => ({
          toolSpec: { name, inputSchema: { json: parameters } },
        })),
      },
    }),
};

export const titan = {
  ...shared,
  format: "text",
  badLimit: undefined,
  endings: { stop: "FINISH", length: "LENGTH", filter: "CONTENT_FILTERED", sequence: "FINISH" },
  send: (tape, { model, stream }, { prompt, limit, stop }) =>
    invokeWith(tape, model, stream, {
      inputText: prompt,
      textGenerationConfig: { maxTokenCount: limit, stopSequences: stop },
    }),
  assemble(events) {
    const results = events.flatMap((event) => event.results ?? event);
    return {
      text: join(results, (result) => result.outputText),
      reasoning: "",
      calls: [],
      ending: join(results, (result) => result.completionReason),
      output: results.at(-1)?.tokenCount ?? results.at(-1)?.totalOutputTextTokenCount,
    };
  },
};
