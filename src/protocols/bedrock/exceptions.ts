import type { StreamEvent } from "../../core/framing.js";
import { isException } from "../../framing/eventstream.js";
import { tryParse } from "../../support/json.js";
import { asObject, asString } from "../common/lenient.js";
import type { Failure } from "../common/reader.js";

/** So that one fault, written with another provider's word, suits this one too. */
const NEAREST: readonly [RegExp, string][] = [
  [/rate_limit/, "throttlingException"],
  [/overloaded/, "serviceUnavailableException"],
  [/invalid_request/, "validationException"],
];

/** The exception that a type or a code stands for, as a stream names it: with a small first letter. */
export function exceptionNamed(word = ""): string | undefined {
  if (/^\w+Exception$/.test(word)) return word.replace(/^./, (first) => first.toLowerCase());
  return NEAREST.find(([pattern]) => pattern.test(word))?.[1];
}

export function exceptionEvent({ message, errorType, code }: Failure): StreamEvent {
  const event = exceptionNamed(errorType) ?? exceptionNamed(code) ?? "internalServerException";
  return { event, data: JSON.stringify({ message }) };
}

/** The message of an event that is an exception. */
export function exceptionMessage(event: StreamEvent): string | undefined {
  if (!isException(event)) return undefined;
  const { message, Message } = asObject(tryParse(event.data));
  return asString(message ?? Message) ?? event.event;
}
