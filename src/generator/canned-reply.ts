import * as z from "zod";
import { FINISHES, type Part } from "../core/answer.js";
import type { Prompt } from "../core/prompt.js";
import { bytesSchema } from "../core/written-bytes.js";
import { isWritable, NOT_JSON } from "../core/written-reply.js";
import { stringifyExact } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import {
  type CannedCitations,
  callPart,
  citationsSchema,
  citedText,
  fileOf,
  partSchema,
  partsOf,
  toolCallSchema,
} from "./canned-parts.js";
import { splitPieces } from "./pieces.js";

const count = (meaning: string): z.ZodOptional<z.ZodInt> =>
  z.int().nonnegative().optional().describe(`${meaning} Default: the estimate.`);

export const cannedFieldsSchema = lazy(() =>
  z
    .strictObject({
      text: z.string().describe("The answer's text. Default: generated, if the reply has no other content."),
      chunks: z
        .array(z.string())
        .describe("The text, as the exact deltas to send. Default: a token or two each."),
      json: z
        .unknown()
        .refine(isWritable, NOT_JSON)
        .describe(
          "A value to send as JSON text, or as the arguments of a tool that the request forces. It is not checked against the request's schema, so it can be wrong on purpose. Default: none.",
        ),
      citations: citationsSchema(),
      reasoning: z
        .string()
        .describe("Reasoning, which is sent first where the format has a place for it. Default: none."),
      refusal: z.string().describe("A refusal, in place of an answer. Default: none."),
      toolCalls: z
        .array(toolCallSchema())
        .min(1)
        .describe(
          "Calls for the client to answer, after any text. Unless its rule has `times`, it stops matching once one of their results is in the request, so that an agent's loop ends. Default: none.",
        ),
      image: bytesSchema().describe(
        "The file to send where an image is asked for, as it stands, whatever the format asked for. Default: one colour.",
      ),
      audio: bytesSchema().describe(
        "The file to send where speech is asked for, as it stands. A voice session takes 16-bit mono WAV, or bare samples. Default: a tone.",
      ),
      transcript: z.string().describe("What a transcription or translation hears. Default: generated."),
      parts: z
        .array(z.union([z.string(), partSchema()]))
        .min(1)
        .describe(
          "The whole answer as a list, in any order: text, reasoning, calls, hosted tools, images and audio. Default: the other fields.",
        ),
      finish: z
        .enum([...FINISHES, "pause_turn"])
        .describe(
          "Why the answer ends. pause_turn is stop in a format that cannot pause. Default: as its content says.",
        ),
      usage: z
        .strictObject({
          input: count("The prompt's tokens."),
          output: count("The answer's tokens, reasoning included."),
          reasoning: count("The reasoning's tokens."),
        })
        .describe("Token counts to report. Default: the estimates."),
    })
    .partial(),
);

/** A rule's reply, in no particular wire format. With no content of its own, content is generated. */
export type CannedReply = z.input<ReturnType<typeof cannedFieldsSchema>>;

type Contradiction = [path: PropertyKey[], reason: string];

/** The fields that say what an answer holds, which `parts` says in full. */
const CONTENT_FIELDS = ["text", "chunks", "json", "refusal", "toolCalls", "image", "audio"] as const;

function strayCitation(
  text: string,
  citations: CannedCitations = [],
  within: PropertyKey[] = [],
): Contradiction[] {
  const index = citations.findIndex((citation) => !text.includes(citation.text ?? ""));
  return index < 0 ? [] : [[[...within, "citations", index, "text"], "is not in the text that cites it"]];
}

function contradiction(canned: CannedReply): Contradiction | undefined {
  const { text, chunks, json, citations, refusal, toolCalls, parts, finish, usage } = canned;
  const hasText = text !== undefined || chunks !== undefined;
  const beside =
    parts && [...CONTENT_FIELDS, "citations" as const].find((field) => canned[field] !== undefined);
  if (beside) return [[beside], "cannot go with parts; give it as one of them"];
  if (json !== undefined && hasText)
    return [["json"], "is sent as the text, so it cannot go with text or chunks"];
  if (text !== undefined && chunks && chunks.join("") !== text) {
    return [["chunks"], "do not join up to text; give only one of the two"];
  }
  if (refusal !== undefined && (hasText || json !== undefined || toolCalls)) {
    return [
      ["refusal"],
      "takes the place of an answer, so it cannot go with text, chunks, json or toolCalls",
    ];
  }
  if (citations && !hasText && json === undefined && (toolCalls || refusal !== undefined))
    return [["citations"], "need a text to cite them"];
  const hasCalls = toolCalls || parts?.some((part) => typeof part === "object" && part.type === "tool_call");
  if (
    finish === "tool_calls" &&
    !hasCalls &&
    (hasText || parts || json !== undefined || refusal !== undefined)
  ) {
    return [["finish"], "is tool_calls, but the reply has no toolCalls"];
  }
  if ((usage?.reasoning ?? 0) > (usage?.output ?? Number.POSITIVE_INFINITY)) {
    return [["usage"], "output includes reasoning, so it cannot be the smaller of the two"];
  }
  const inParts = (parts ?? []).flatMap((part, index) =>
    typeof part === "object" && part.type === "text"
      ? strayCitation(part.text, part.citations, ["parts", index])
      : [],
  );
  return inParts[0] ?? (citations && strayCitation(textPieces(canned)?.join("") ?? "", citations)[0]);
}

export const cannedReplySchema = lazy(() =>
  cannedFieldsSchema().superRefine((canned, context) => {
    const found = contradiction(canned);
    if (found) context.addIssue({ code: "custom", path: found[0], message: found[1] });
  }),
);

function textPieces({ text, chunks, json }: CannedReply): readonly string[] | undefined {
  const whole = json === undefined ? text : stringifyExact(json);
  return chunks ?? (whole === undefined ? undefined : splitPieces(whole));
}

function shortFormParts(canned: CannedReply): Part[] {
  const { citations, refusal, toolCalls = [], image, audio } = canned;
  const text = textPieces(canned);
  const parts: Part[] = [];
  if (audio) parts.push({ type: "audio", pieces: text ?? [], file: fileOf(audio) });
  else if (text) parts.push(citedText(text, citations));
  if (refusal !== undefined) parts.push({ type: "refusal", pieces: splitPieces(refusal) });
  if (image) parts.push({ type: "image", pieces: [], file: fileOf(image) });
  return parts.concat(toolCalls.map(callPart));
}

interface SplitReply {
  readonly reasoning: readonly string[] | undefined;
  /** What it says, cut into deltas, before any limit applies. Unset if that is left to the generator. */
  readonly content: readonly Part[] | undefined;
}

const splitReplies = new WeakMap<CannedReply, SplitReply>();

export function splitReply(canned: CannedReply): SplitReply {
  let split = splitReplies.get(canned);
  if (split) return split;
  const parts = canned.parts ? partsOf(canned.parts) : shortFormParts(canned);
  const reasoning = canned.reasoning === undefined ? undefined : splitPieces(canned.reasoning);
  split = { reasoning, content: parts.length > 0 ? parts : undefined };
  splitReplies.set(canned, split);
  return split;
}

/**
 * Whether a reply was written for this kind of request. One rule or script can then serve an app that
 * transcribes, chats and speaks: a text is not used up by speech, nor a transcript by a chat.
 */
export function isMeantFor(canned: CannedReply, prompt: Prompt, isMedia: boolean): boolean {
  const types = splitReply(canned).content?.map(({ type }) => type) ?? [];
  const hasTranscript = canned.transcript !== undefined;
  if (prompt.transcribes) return hasTranscript;
  const isAsked = types.some(
    (type) => (type === "image" || type === "audio") && prompt.outputs?.includes(type),
  );
  if (isAsked || isMedia) return isAsked;
  const isHeard = prompt.messages.at(-1)?.attachments?.some(({ type }) => type === "audio") === true;
  if (types.length === 0) return !hasTranscript || isHeard || prompt.outputs?.includes("audio") === true;
  return (
    !(canned.image || canned.audio) || textPieces(canned) !== undefined || canned.toolCalls !== undefined
  );
}

/** For a stream that carries only text: each call becomes a line of JSON. */
export function asText(parts: readonly Part[]): readonly string[] {
  let pieces: readonly string[] = [];
  for (const part of parts) {
    if (part.type === "tool") {
      const opening = `${pieces.length > 0 ? "\n" : ""}{"name":${JSON.stringify(part.name)},"arguments":`;
      pieces = pieces.concat(splitPieces(opening), part.pieces, "}");
    } else if (part.type === "text" || part.type === "refusal" || part.type === "audio") {
      pieces = pieces.concat(part.pieces);
    }
  }
  return pieces;
}
