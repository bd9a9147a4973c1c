import * as z from "zod";
import { lazy } from "../core/lazy.js";

/** The ways in which providers of one format differ. */
export const dialectSchema = lazy(() =>
  z.strictObject({
    chatUsage: z
      .enum(["on-request", "always"])
      .describe(
        "on-request: with stream_options.include_usage, a last chunk with no choices. always: a last chunk with one empty delta.",
      ),
    chatReasoning: z.boolean().describe("Whether Chat sends reasoning."),
    chatReasoningField: z.enum(["reasoning_content", "reasoning"]).describe("The field that it is sent in."),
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
    responsesEffort: z
      .string()
      .nullable()
      .describe("The `reasoning.effort` that a response shows if the request left it out."),
    messagesPing: z.boolean().describe("Whether Messages sends a ping after the first block starts."),
    completionsEmptyFinish: z
      .boolean()
      .describe("Whether the finishing Completions chunk always has empty text."),
  }),
);

export type Dialect = z.infer<ReturnType<typeof dialectSchema>>;

/** As OpenAI and Anthropic speak their own formats. */
export const STANDARD_DIALECT: Dialect = {
  chatUsage: "on-request",
  chatReasoning: false,
  chatReasoningField: "reasoning_content",
  hiddenReasoning: false,
  obfuscation: false,
  chatDoneAfterError: true,
  responsesFailure: "error-then-failed",
  responsesErrorShape: "both",
  responsesStore: true,
  responsesEffort: null,
  messagesPing: true,
  completionsEmptyFinish: false,
};
