// What the protocols of spoken sessions share.
import { yieldToRequests } from "../../core/slices.js";
import type { Codec, Decoded } from "../codec.js";
import type { Receiver } from "../socket.js";

const NOTHING: Decoded = { id: undefined, model: undefined, choices: [], usage: undefined, error: undefined };

/** For a format that has only streams. Its action asks for one in every request. */
export const STREAM_ONLY = {
  encodePlain: () => "{}",
  decodePlain: () => NOTHING,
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
  return typeof base64 === "string" && !/[^\w+/=\s-]/.test(base64)
    ? Buffer.from(base64, "base64")
    : undefined;
}
