import { stringifyExact } from "../support/json-text.js";
import { type Frame, frameOf, type Marker } from "./frame.js";
import type { Framing } from "./framing.js";

export type HeaderMap = Record<string, string | string[]>;

/** A clean HTTP end; the connection closed, or reset, in mid-body; or no end at all. */
export type Ending = "finish" | "close" | "reset" | "hang";

/**
 * A batch of frames, and what follows it. A recording has one link; a long or live body has many,
 * which costs a call for each batch and not for each frame. `next` is called at most once.
 */
export type FrameChain =
  | { readonly frames: readonly Frame[]; readonly ending: Ending; readonly next?: undefined }
  | { readonly frames: readonly Frame[]; readonly next: () => FrameChain | Promise<FrameChain> };

/** Every answer takes this form, whatever its source, so one player and one set of faults serve all. */
export interface Reply {
  readonly status: number;
  /** Lower-case names, with no `content-length`: the player derives it. */
  readonly headers: HeaderMap;
  /** When the head is sent: milliseconds since the request, at speed 1. */
  readonly headAt: number;
  /** Played in order before the head. */
  readonly headMarkers?: readonly Marker[];
  readonly body: FrameChain;
  /** Set if the body is a stream of events. */
  readonly framing: Framing | undefined;
  /** The body is still being made (live, or endless): its length is unknown and speed does not apply. */
  readonly isLive?: boolean;
  /** Each write is compressed as it is sent. Frames, and so the log, hold the plain bytes. */
  readonly isGzipped?: boolean;
}

export const JSON_TYPE = "application/json";

export function plainReply(status: number, body: string | Buffer, headers: HeaderMap = {}): Reply {
  return {
    status,
    headers: { "content-type": JSON_TYPE, ...headers },
    headAt: 0,
    body: { frames: [frameOf(0, body)], ending: "finish" },
    framing: undefined,
  };
}

export function jsonReply(body: object): Reply {
  return plainReply(200, stringifyExact(body));
}

/** Whether a response says that another tokentape made it up. */
export function isEmulated(headers: Partial<HeaderMap>): boolean {
  const source = headers["x-tokentape-source"];
  return source === "generated" || source === "rule";
}
