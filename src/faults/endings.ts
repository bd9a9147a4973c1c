import { cueFrame, frameOf, joinFrames } from "../core/frame.js";
import { isObject, tryParse } from "../core/json.js";
import type { Ending, Reply } from "../core/reply.js";
import type { EarlyEnd, StreamReader } from "../formats/codec.js";
import { formatEvent, isEventFrame } from "../sse/events.js";
import type { PlacedStrike, Target } from "./kind.js";
import { editFrom, feed, readerFor } from "./position.js";
import { cuesOf, gather } from "./reels.js";

/** Stops the body at the strike's position, with no word of explanation. */
export function breakOff(reply: Reply, { position, reached }: PlacedStrike, ending: Ending): Reply {
  return editFrom(reply, position, (_rest, at) => ({ frames: [cueFrame(at, { reached })], ending }));
}

/** Ends a stream with the events that its provider would send there, unless it is too late for them. */
export function endStream(reply: Reply, strike: PlacedStrike, end: EarlyEnd): Reply {
  const { codec, position, reached } = strike;
  const reader = codec && readerFor(codec, strike);
  return editFrom(
    reply,
    position,
    (rest, at) => {
      const texts = reader ? nativeEnding(reader, end) : genericEnding(end);
      if (texts.length === 0) return rest;
      const events = texts.map((text) => frameOf(at, text, { isEvent: isEventFrame(text) }));
      return { frames: [cueFrame(at, { reached }), ...events], ending: "finish" };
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
export function finishEarly(reply: Reply, strike: PlacedStrike, finish: "length" | "content_filter"): Reply {
  const { codec, position, reached } = strike;
  if (!codec || reply.status >= 300) return reply;
  if (reply.isStream) return endStream(reply, strike, { kind: "finish", finish });
  const body = gather(reply.body, (frames) => {
    const whole = tryParse(joinFrames(frames).toString());
    if (!isObject(whole) || codec.decodePlain(whole).choices.length === 0) return frames;
    const text = JSON.stringify(codec.endPlainEarly(whole, finish, position === 0 ? 0 : 0.5));
    return [...cuesOf(frames), frameOf(frames.at(-1)?.at ?? reply.headAt, text, { cue: { reached } })];
  });
  return { ...reply, body };
}
