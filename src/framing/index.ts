import type { Framing } from "../core/framing.js";
import { SWITCHING_PROTOCOLS } from "../core/socket.js";
import { eventStream } from "./eventstream.js";
import { ndjson } from "./ndjson.js";
import { sse } from "./sse.js";
import { webSocket } from "./websocket.js";

const BY_CONTENT_TYPE: readonly [RegExp, Framing][] = [
  [/^text\/event-stream/i, sse],
  [/nd-?json|jsonl|json-?lines|^application\/stream\+json/i, ndjson],
  [/^application\/vnd\.amazon\.eventstream/i, eventStream],
];

export interface ResponseHead {
  readonly status: number;
  readonly headers: { readonly "content-type"?: string | string[] | undefined };
}

/**
 * How a response is framed, or `undefined` for a plain body. `asked` is what its request asked for:
 * a streamed JSON array has the same content type as any other JSON.
 */
export function framingOf({ status, headers }: ResponseHead, asked?: Framing): Framing | undefined {
  if (status === SWITCHING_PROTOCOLS) return webSocket;
  const contentType = String(headers["content-type"]);
  const named = BY_CONTENT_TYPE.find(([pattern]) => pattern.test(contentType))?.[1];
  if (named) return named.name === asked?.name ? asked : named;
  return asked && status < 300 && contentType.startsWith(asked.contentType) ? asked : undefined;
}

/** A whole body as frames. */
export function splitBody(body: Buffer, framing: Framing | undefined): Buffer[] {
  const splitter = framing?.splitter();
  if (splitter) return [...splitter.push(body), ...splitter.flush()];
  return body.length ? [body] : [];
}
