import { framingOf, type ResponseHead, splitBody } from "../framing/index.js";
import type { Decoded } from "../protocols/codec.js";
import { decodeBody } from "../protocols/plain-answer.js";
import type { Call } from "../sources/call.js";
import type { LoggedAnswer } from "./record.js";

function decode(call: Call, head: ResponseHead, body: Buffer): Decoded | undefined {
  const framing = framingOf(head, call.operation.framing);
  const { codec } = call.operation;
  if (!framing) return codec && decodeBody(codec, head, body);
  const follower = call.follow(framing);
  for (const frame of splitBody(body, framing)) follower.push(frame);
  return follower.reader?.decoded();
}

/** The answer in what a client was sent. It is not redacted. */
export function answerIn(call: Call, head: ResponseHead, body: Buffer): LoggedAnswer | undefined {
  const decoded = head.status < 300 ? decode(call, head, body) : undefined;
  if (!decoded) return undefined;
  const { parts = [], finish } = decoded.choices[0] ?? {};
  const textOf = (...types: string[]): string =>
    parts.flatMap((part) => (types.includes(part.type) ? part.pieces : [])).join("");
  const toolCalls = parts
    .filter((part) => part.type === "tool")
    .map(({ id, name, pieces }) => ({ id, name, arguments: pieces.join("") }));
  return {
    text: textOf("text", "audio"),
    reasoning: textOf("reasoning"),
    refusal: textOf("refusal"),
    toolCalls,
    finish,
    error: decoded.error,
  };
}
