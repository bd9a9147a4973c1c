import type { HostedTool, Tool } from "./prompt.js";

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
  /** Set if the provider broke off its hosted tools, and the client must send the answer back to go on. */
  readonly isPaused?: boolean | undefined;
}

/** Any part has `pieces`: the deltas in which a stream sends its words. They are what counts as output. */
export type Part = TextPart | ToolPart | HostedPart | ImagePart | AudioPart;

/** Reasoning with no pieces is there, but not shown. */
export interface TextPart {
  readonly type: "text" | "reasoning" | "refusal";
  readonly pieces: readonly string[];
  readonly citations?: readonly Citation[] | undefined;
}

/** A call that the client must answer. Its pieces are the arguments. */
export interface ToolPart extends Pick<Tool, "name" | "kind" | "namespace"> {
  readonly type: "tool";
  readonly id: string;
  readonly pieces: readonly string[];
}

/** A call that the provider has run itself, with its result. Its pieces are the query, URL or code, or else JSON. */
export interface HostedPart {
  readonly type: "hosted";
  readonly id: string;
  /** `other` is only ever read, from a tool that we do not emulate. */
  readonly tool: HostedTool | "other";
  readonly pieces: readonly string[];
  /** Of an MCP call, or of another tool: its own name. */
  readonly name?: string | undefined;
  readonly server?: string | undefined;
  /** What a search found. */
  readonly sources?: readonly Citation[] | undefined;
  /** What a page said, code printed or an MCP tool returned. */
  readonly output?: string | undefined;
  readonly error?: string | undefined;
  /** Set on an MCP call that has not run, since the client must approve it first. */
  readonly needsApproval?: boolean | undefined;
  /** The id under which it was put up for approval. */
  readonly approvalId?: string | undefined;
}

/** Its pieces describe it. With no file, it is drawn in the size and format that the request asks for. */
export interface ImagePart {
  readonly type: "image";
  readonly pieces: readonly string[];
  readonly file?: MediaFile | undefined;
}

/** Its pieces are the transcript. With no file, it is a tone as long as they take to say. */
export interface AudioPart {
  readonly type: "audio";
  readonly pieces: readonly string[];
  readonly file?: MediaFile | undefined;
}

export interface MediaFile {
  readonly bytes: Buffer;
  /** Unset where the bytes do not show it. */
  readonly mediaType?: string;
}

/** A web page, or with no `url` a file or a document of the request. */
export interface Citation {
  readonly url?: string | undefined;
  readonly title?: string | undefined;
  /** Its own words. */
  readonly quote?: string | undefined;
  /** Its place among the request's documents. */
  readonly document?: number | undefined;
  /** The stretch of the part's text that it supports, as indices into the string. Default: all of it. */
  readonly start?: number | undefined;
  readonly end?: number | undefined;
}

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

/** The pieces of those parts that have one of these types, in order. */
export function piecesOfType(parts: readonly Part[], ...types: Part["type"][]): string[] {
  return parts.flatMap(({ type, pieces }) => (types.includes(type) ? pieces : []));
}
