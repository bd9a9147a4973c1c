// What the protocols of spoken sessions share.

import type { JsonObject } from "../../support/json.js";
import { yieldToRequests } from "../../support/slices.js";
import type { Codec } from "../codec.js";
import type { Receiver } from "../socket.js";
import { parseObject } from "./lenient.js";

/** For a format that has only streams. Its action asks for one in every request. */
export const STREAM_ONLY = {
  encodePlain: () => "{}",
  decodePlain: () => ({ choices: [] }),
  plainToStream: () => [],
  endPlainEarly: (body) => body,
} satisfies Partial<Codec>;

/** Takes each message only once the one before it has been dealt with. */
export function inOrder(receiver: Receiver): Receiver {
  let last: Promise<void> = Promise.resolve();
  return (message) => (last = last.then(() => receiver(message)));
}

/** Lets an answer that takes no time go out before the next input is read, however the input was cut into packets. */
export const letAnswerBegin = yieldToRequests;

export function audioIn(base64: unknown): Buffer | undefined {
  if (typeof base64 !== "string") return undefined;
  const bytes = Buffer.from(base64, "base64");
  // The decoder passes over what is not base64, so only a text that gives too few bytes need be looked at.
  return bytes.length === Buffer.byteLength(base64, "base64") || !/[^\w+/=\s-]/.test(base64)
    ? bytes
    : undefined;
}

/** An event that we wrote, parsed without its audio, which is nearly all of it. `opening` comes just before that. */
export function parseAround(data: string, opening: string): { event: JsonObject; base64: string } {
  const start = data.indexOf(opening) + opening.length;
  const end = start < opening.length ? -1 : data.indexOf('"', start);
  if (end < 0) return { event: parseObject(data) ?? {}, base64: "" };
  return { event: parseObject(data.slice(0, start) + data.slice(end)) ?? {}, base64: data.slice(start, end) };
}
