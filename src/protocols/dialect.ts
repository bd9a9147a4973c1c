import * as z from "zod";
import { lazy } from "../support/lazy.js";

function extraFields(target: string): z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>> {
  return z.record(z.string(), z.unknown()).nullable().describe(`A merge patch that is applied to ${target}.`);
}

/** The ways in which providers of one format differ. */
export const dialectSchema = lazy(() =>
  z.strictObject({
    chatUsage: z
      .enum(["on-request", "always", "finish"])
      .describe(
        "on-request: with stream_options.include_usage, a last chunk with no choices. always: a last chunk with one empty delta. finish: on the chunk that has the finish_reason.",
      ),
    chatReasoning: z.boolean().describe("Whether Chat sends reasoning."),
    chatReasoningField: z
      .enum(["reasoning_content", "reasoning", "content"])
      .describe("The field that it is sent in. In content, it is a part of type thinking."),
    chatReasoningDetails: z
      .array(z.enum(["text", "summary", "encrypted"]))
      .describe("The entries of reasoning_details that come with it."),
    chatWholeCalls: z.boolean().describe("Whether a Chat stream sends each tool call in one chunk."),
    chatDone: z.boolean().describe("Whether a Chat stream ends with [DONE]."),
    bareCallIds: z.boolean().describe("Whether a generated tool call's id is nine letters and digits."),
    streamComment: z
      .string()
      .regex(/^[^\r\n]*$/)
      .nullable()
      .describe("A comment that opens each generated stream of server-sent events, and is its heartbeat."),
    hiddenReasoning: z
      .boolean()
      .describe("Whether generated reasoning that the request does not ask to see is counted, but not sent."),
    obfuscation: z
      .boolean()
      .describe("Whether the deltas of Chat and Responses are padded with an obfuscation field."),
    chatDoneAfterError: z
      .boolean()
      .describe("Whether [DONE] follows an error in a Chat or Completions stream."),
    responsesFailure: z
      .enum(["error", "failed", "error-then-failed"])
      .describe("The events that end a failed Responses stream."),
    responsesErrorShape: z
      .enum(["flat", "nested", "both"])
      .describe("Where a Responses error event has its details. SDKs differ in where they look."),
    responsesStore: z.boolean().describe("The `store` that a response shows if the request left it out."),
    responsesRawReasoning: z
      .boolean()
      .describe("Whether Responses sends reasoning as reasoning_text, and not as a summary."),
    responsesEffort: z
      .string()
      .nullable()
      .describe("The `reasoning.effort` that a response shows if the request left it out."),
    messagesPing: z.boolean().describe("Whether Messages sends a ping after the first block starts."),
    completionsEmptyFinish: z
      .boolean()
      .describe("Whether the finishing Completions chunk always has empty text."),
    embeddingDimensions: z
      .int()
      .positive()
      .nullable()
      .describe("The size of an embedding where the request names none. null: as OpenAI's models have it."),
    embeddingEncoding: z
      .string()
      .describe("The encoding_format of a request for embeddings that names none."),
    chatFields: extraFields("a generated Chat body, and so to the stream that is made of it"),
    chatChunkFields: extraFields("every Chat chunk"),
    chatFinishFields: extraFields("the Chat chunk that finishes the answer"),
    chatErrorFields: extraFields("an error in a Chat stream"),
    responsesBodyFields: extraFields("a generated Responses body"),
    embeddingFields: extraFields("an embeddings body"),
    rerankFields: extraFields("a rerank body"),
    modelFields: extraFields("the description of a model"),
    modelListFields: extraFields("the list of models"),
    fileFields: extraFields("the description of a file"),
    fixedBodies: z
      .record(z.string(), z.record(z.string(), z.unknown()))
      .describe("What the routes that lead to `fixed` answer with, by a text that the path holds."),
  }),
);

export type Dialect = z.infer<ReturnType<typeof dialectSchema>>;

/** As OpenAI and Anthropic speak their own formats. */
export const STANDARD_DIALECT: Dialect = {
  chatUsage: "on-request",
  chatReasoning: false,
  chatReasoningField: "reasoning_content",
  chatReasoningDetails: [],
  chatWholeCalls: false,
  chatDone: true,
  bareCallIds: false,
  streamComment: null,
  hiddenReasoning: false,
  obfuscation: false,
  chatDoneAfterError: true,
  responsesFailure: "error-then-failed",
  responsesErrorShape: "both",
  responsesStore: true,
  responsesRawReasoning: false,
  responsesEffort: null,
  messagesPing: true,
  completionsEmptyFinish: false,
  embeddingDimensions: null,
  embeddingEncoding: "float",
  chatFields: null,
  chatChunkFields: null,
  chatFinishFields: null,
  chatErrorFields: null,
  responsesBodyFields: null,
  embeddingFields: null,
  rerankFields: null,
  modelFields: null,
  modelListFields: null,
  fileFields: null,
  fixedBodies: {},
};
