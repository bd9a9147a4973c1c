import * as z from "zod";
import { FINISHES } from "../core/answer.js";
import { stringifyExact } from "../core/json-text.js";
import { lazy } from "../core/lazy.js";
import { splitPieces } from "./pieces.js";

function isWritable(value: unknown): boolean {
  try {
    return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? 0 : item)) !== undefined;
  } catch {
    return false;
  }
}

const NOT_JSON = "cannot be written as JSON";
const count = lazy(() => z.int().nonnegative().optional());

const toolCallSchema = lazy(() =>
  z.strictObject({
    name: z.string().min(1),
    arguments: z
      .union([z.record(z.string(), z.unknown()), z.string()])
      .refine(isWritable, NOT_JSON)
      .optional()
      .describe(
        'An object, or a string that is sent as it stands, valid or not. { "$integer": "…" } is an exact integer. Default: {}.',
      ),
    id: z.string().min(1).optional(),
  }),
);

const fieldsSchema = lazy(() =>
  z.strictObject({
    text: z.string().optional(),
    chunks: z.array(z.string()).optional().describe("The text, as the exact deltas to send."),
    json: z.unknown().refine(isWritable, NOT_JSON).optional().describe("A value to send as JSON text."),
    reasoning: z.string().optional(),
    refusal: z.string().optional(),
    toolCalls: z.array(toolCallSchema()).min(1).optional(),
    finish: z.enum(FINISHES).optional(),
    usage: z
      .strictObject({ input: count(), output: count(), reasoning: count() })
      .optional()
      .describe("Token counts to report in place of the estimates. Output includes reasoning."),
  }),
);

/** A rule's reply, in no particular wire format. With no content of its own, content is generated. */
export type CannedReply = z.input<ReturnType<typeof fieldsSchema>>;

function contradiction(canned: CannedReply): [field: string, reason: string] | undefined {
  const { text, chunks, json, refusal, toolCalls, finish, usage } = canned;
  const hasText = text !== undefined || chunks !== undefined;
  if (json !== undefined && hasText)
    return ["json", "is sent as the text, so it cannot go with text or chunks"];
  if (text !== undefined && chunks && chunks.join("") !== text) {
    return ["chunks", "do not join up to text; give only one of the two"];
  }
  if (refusal !== undefined && (hasText || json !== undefined || toolCalls)) {
    return ["refusal", "takes the place of an answer, so it cannot go with text, chunks, json or toolCalls"];
  }
  if (finish === "tool_calls" && !toolCalls && (hasText || json !== undefined || refusal !== undefined)) {
    return ["finish", "is tool_calls, but the reply has no toolCalls"];
  }
  if ((usage?.reasoning ?? 0) > (usage?.output ?? Number.POSITIVE_INFINITY)) {
    return ["usage", "output includes reasoning, so it cannot be the smaller of the two"];
  }
  return undefined;
}

export const cannedReplySchema = lazy(() =>
  fieldsSchema().superRefine((canned, context) => {
    const found = contradiction(canned);
    if (found) context.addIssue({ code: "custom", path: [found[0]], message: found[1] });
  }),
);

export interface Call {
  readonly id?: string | undefined;
  readonly name: string;
  readonly pieces: readonly string[];
}

/** What a choice says, cut into deltas, before any limit applies. */
export interface Content {
  readonly text?: readonly string[] | undefined;
  readonly refusal?: readonly string[] | undefined;
  readonly calls?: readonly Call[] | undefined;
}

interface SplitReply {
  readonly reasoning: readonly string[] | undefined;
  readonly content: Content | undefined;
}

const splitReplies = new WeakMap<CannedReply, SplitReply>();

function splitGiven(text: string | undefined): string[] | undefined {
  return text === undefined ? undefined : splitPieces(text);
}

export function splitReply(canned: CannedReply): SplitReply {
  let split = splitReplies.get(canned);
  if (split) return split;
  const text =
    canned.chunks ?? splitGiven(canned.json === undefined ? canned.text : stringifyExact(canned.json));
  const refusal = splitGiven(canned.refusal);
  const calls = canned.toolCalls?.map(({ id, name, arguments: given = {} }) => ({
    id,
    name,
    pieces: splitPieces(typeof given === "string" ? given : stringifyExact(given)),
  }));
  const content = text || refusal || calls ? { text, refusal, calls } : undefined;
  split = { reasoning: splitGiven(canned.reasoning), content };
  splitReplies.set(canned, split);
  return split;
}

/** For a stream that carries only text: each call becomes a line of JSON. */
export function asText({ text, refusal, calls = [] }: Content): readonly string[] {
  let pieces = text ?? refusal ?? [];
  for (const call of calls) {
    const opening = `${pieces.length > 0 ? "\n" : ""}{"name":${JSON.stringify(call.name)},"arguments":`;
    pieces = pieces.concat(splitPieces(opening), call.pieces, "}");
  }
  return pieces;
}
