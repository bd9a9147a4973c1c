import type { HostedPart, Part, TextPart } from "../core/answer.js";
import type { Prompt } from "../core/prompt.js";
import { estimateTokens } from "../core/tokens.js";
import type { Decoded, DecodedChoice } from "../protocols/codec.js";
import { asString, errorMessage, parseObject } from "../protocols/common/lenient.js";
import type { Format } from "../protocols/index.js";
import type { Operation } from "../protocols/operation.js";
import { decodeBody } from "../protocols/plain-answer.js";
import type { Resolved } from "../providers/registry.js";
import { transientFailureOf } from "./failures.js";
import { promptOf } from "./names.js";
import type { Take } from "./schema.js";
import { streamOf } from "./stream.js";
import { takeBody } from "./take.js";
import type { TurnContent } from "./turn.js";

export type AnswerPart =
  | (Omit<TextPart, "pieces"> & { readonly text: string })
  | (Omit<HostedPart, "pieces"> & { readonly text: string })
  | {
      readonly type: "image" | "audio";
      readonly text: string;
      readonly mediaType?: string;
      readonly size?: number;
    }
  | { readonly type: "tool"; readonly id: string; readonly name: string; readonly arguments: string };

/** What a client would have in hand at the end. It has no choices on a path of no known format. */
export interface AssembledAnswer extends Omit<Decoded, "choices"> {
  readonly choices: readonly (Omit<DecodedChoice, "parts"> & { readonly parts: readonly AnswerPart[] })[];
}

export interface TakeTimings {
  readonly headersMs: number;
  readonly firstTokenMs: number | undefined;
  readonly totalMs: number;
  /** Comments aside. A plain body has none. */
  readonly events: number;
  /** Output tokens: the provider's own count where it gave one, else an estimate. */
  readonly tokens: number;
}

export interface TakeReading {
  readonly isStream: boolean;
  readonly answer: AssembledAnswer;
  /** The same, with its deltas and files. */
  readonly decoded: Decoded;
  readonly timings: TakeTimings;
  /** How a stream breaks its format's contract. */
  readonly violations: readonly string[];
}

/** One row about a cassette, from the take that plays first. */
export interface CassetteOverview extends TakeTimings {
  readonly provider: string;
  readonly method: string;
  readonly path: string;
  readonly format: Format | undefined;
  readonly model: string | undefined;
  /** The last thing that the human asked. */
  readonly prompt: string | undefined;
  readonly takes: number;
  readonly status: number;
  readonly isStream: boolean;
  readonly ending: Take["ending"];
  /** Why the take is a kept failure, if it is one. */
  readonly failure: string | undefined;
  readonly recordedAt: string | undefined;
  readonly timing: Take["timing"];
  readonly synthetic: boolean;
}

/** What a generation request asks for. */
export function conversationOf({ codec, body }: Operation): Prompt | undefined {
  return codec?.readPrompt(body);
}

function joined({ pieces, ...part }: Part): AnswerPart {
  const text = pieces.join("");
  if (part.type === "image" || part.type === "audio")
    return { type: part.type, text, mediaType: part.file?.mediaType, size: part.file?.bytes.length };
  return part.type === "tool" ? { ...part, arguments: text } : { ...part, text };
}

function decodePlain(operation: Operation, take: Take): Decoded {
  if (take.status < 400)
    return operation.codec ? decodeBody(operation.codec, take, takeBody(take)) : { choices: [] };
  const { error, message } = parseObject(takeBody(take).toString()) ?? {};
  return { choices: [], error: errorMessage(error) ?? asString(message) };
}

/** The answer in a take, and how long it took. It never throws, whatever the take holds. */
export function readTake(operation: Operation, take: Take): TakeReading {
  const stream = streamOf(operation, take);
  const isStream = stream !== undefined;
  const events = stream?.frames.filter(({ isEvent }) => isEvent) ?? [];
  const reader = events.length > 0 || take.status < 400 ? stream?.follower.reader : undefined;
  const decoded = reader?.decoded() ?? decodePlain(operation, take);
  const { choices, usage } = decoded;
  const output = choices.flatMap(({ parts }) => parts.flatMap(({ pieces }) => pieces)).join("");
  const messages = take.socket?.messages ?? [];
  const totalMs = Math.max(
    take.headersAt,
    (take.frames.at(-1) ?? messages.at(-1))?.[0] ?? 0,
    take.socket?.close?.at ?? 0,
  );
  return {
    isStream,
    decoded,
    answer: {
      ...decoded,
      choices: choices.map((choice) => ({ ...choice, parts: choice.parts.map(joined) })),
    },
    timings: {
      headersMs: take.headersAt,
      firstTokenMs: isStream || output === "" ? events.find(({ tokens }) => tokens > 0)?.at : totalMs,
      totalMs,
      events: events.length + messages.filter(([, from]) => from === "server").length,
      tokens: usage?.output ?? estimateTokens(output),
    },
    violations: reader?.violations() ?? [],
  };
}

/** A cut take is passed over once a whole one exists. */
export function firstPlayed({ takes }: TurnContent): Take {
  return takes.find(({ ending }) => ending !== "cut") ?? (takes[0] as Take);
}

export function overviewOf(cassette: Resolved<TurnContent>): CassetteOverview {
  const { request, operation, takes } = cassette;
  const take = firstPlayed(cassette);
  const { format, model } = operation;
  const { isStream, answer, timings } = readTake(operation, take);
  return {
    provider: request.provider,
    method: request.method,
    path: request.path,
    format,
    model: model ?? answer.model,
    prompt: promptOf(operation),
    takes: takes.length,
    status: take.status,
    isStream,
    ending: take.ending,
    failure: transientFailureOf(operation, take),
    recordedAt: take.recordedAt,
    timing: take.timing,
    synthetic: take.synthetic === true,
    ...timings,
  };
}
