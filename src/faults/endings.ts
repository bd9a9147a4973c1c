import { frameOf, joinFrames, markerFrame } from "../core/frame.js";
import { isObject, tryParse } from "../core/json.js";
import type { Ending, Reply } from "../core/reply.js";
import { formatEvent, isEventFrame } from "../framing/sse.js";
import type { EarlyEnd, StreamReader } from "../protocols/codec.js";
import { gather, markersOf } from "./chains.js";
import type { PlacedInjection, Target } from "./kind.js";
import { editFrom, feed, readerFor } from "./position.js";

/** Stops the body at the injection's position, with no word of explanation. */
export function breakOff(reply: Reply, { position, reached }: PlacedInjection, ending: Ending): Reply {
  return editFrom(reply, position, (_rest, at) => ({ frames: [markerFrame(at, { reached })], ending }));
}

/** Ends a stream with the events that its provider would send there, unless it is too late for them. */
export function endStream(reply: Reply, injection: PlacedInjection, end: EarlyEnd): Reply {
  const { codec, position, reached } = injection;
  const reader = codec && readerFor(codec, injection);
  return editFrom(
    reply,
    position,
    (rest, at) => {
      const texts = reader ? nativeEnding(reader, end) : genericEnding(end);
      if (texts.length === 0) return rest;
      const events = texts.map((text) => frameOf(at, text, { isEvent: isEventFrame(text) }));
      return { frames: [markerFrame(at, { reached }), ...events], ending: "finish" };
    },
    reader && ((frame) => feed(reader, frame)),
  );
}

function nativeEnding(reader: StreamReader, end: EarlyEnd): string[] {
  const { choices } = reader.decoded();
  const hasFinished = choices.length > 0 && choices.every(({ finish }) => finish);
  return end.kind === "finish" && hasFinished ? [] : reader.endEarly(end);
}

function genericEnding(end: EarlyEnd): string[] {
  if (end.kind !== "error") return [];
  const { message, errorType: type = "server_error", code = null } = end;
  return [formatEvent({ data: JSON.stringify({ error: { message, type, param: null, code } }) })];
}

export function needsFormat({ format }: Target): string | undefined {
  return format ? undefined : "needs a Chat, Responses, Messages or Completions endpoint";
}

/** A well-formed answer that stops short. A plain one keeps half its output, or none at position 0. */
export function finishEarly(
  reply: Reply,
  injection: PlacedInjection,
  finish: "length" | "content_filter",
): Reply {
  const { codec, position, reached } = injection;
  if (!codec || reply.status >= 300) return reply;
  if (reply.isStream) return endStream(reply, injection, { kind: "finish", finish });
  const body = gather(reply.body, (frames) => {
    const whole = tryParse(joinFrames(frames).toString());
    if (!isObject(whole) || codec.decodePlain(whole).choices.length === 0) return frames;
    const text = JSON.stringify(codec.endPlainEarly(whole, finish, position === 0 ? 0 : 0.5));
    return [...markersOf(frames), frameOf(frames.at(-1)?.at ?? reply.headAt, text, { marker: { reached } })];
  });
  return { ...reply, body };
}
