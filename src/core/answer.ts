import type { Tool } from "./prompt.js";

/** 2026-01-01, in seconds. The wall clock would make the same request's answer differ from run to run. */
export const CREATED_BASE = 1_767_225_600;

/** An answer in no particular wire format. */
export interface Answer {
  /** The bare id: a codec adds its own prefix (`chatcmpl-`, `resp_`), and derives item ids from it. */
  readonly id: string;
  readonly model: string;
  /** Seconds since the epoch. */
  readonly created: number;
  /** The model's own reasoning effort, which applies where the request names none. */
  readonly effort?: string | undefined;
  readonly choices: readonly Choice[];
  readonly usage: Usage;
}

export interface Choice {
  readonly parts: readonly Part[];
  readonly finish: Finish;
  /** The stop sequence that ended it, if one did. */
  readonly stopSequence?: string;
}

/**
 * `pieces` are the deltas of a stream. Joined, they are the text, or a call's arguments.
 * Reasoning with no pieces is there, but not shown.
 */
export type Part =
  | { readonly type: "text" | "reasoning" | "refusal"; readonly pieces: readonly string[] }
  | ({ readonly type: "tool"; readonly id: string; readonly pieces: readonly string[] } & Pick<
      Tool,
      "name" | "kind" | "namespace"
    >);

export const FINISHES = ["stop", "length", "tool_calls", "content_filter"] as const;
export type Finish = (typeof FINISHES)[number];

export interface Usage {
  /** Cached tokens included. */
  readonly input: number;
  /** The input that was read from the prompt cache, and written to it. */
  readonly cacheRead?: number | undefined;
  readonly cacheWrite?: number | undefined;
  /** The part of `cacheWrite` that is kept for an hour. */
  readonly longCacheWrite?: number | undefined;
  /** Reasoning included. */
  readonly output: number;
  readonly reasoning: number;
}
