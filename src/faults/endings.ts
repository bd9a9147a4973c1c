import { setTimeout as sleep } from "node:timers/promises";
import { bytesOf, type Frame, frameOf, joinFrames, markerFrame } from "../core/frame.js";
import type { Framing, StreamEvent } from "../core/framing.js";
import type { Ending, FrameChain, Reply } from "../core/reply.js";
import type { EarlyEnd, StreamReader } from "../protocols/codec.js";
import { parseObject } from "../protocols/common/lenient.js";
import type { Style } from "../protocols/protocol.js";
import { stringifyExact } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { continueWith, gather, markersOf, sizeOf } from "./chains.js";
import type { PlacedInjection, Target } from "./kind.js";
import { editFrom, followerFor } from "./position.js";

/** A live reply that stays open this long with nothing to say may never end, so ending it is a change. */
const LIVE_SILENCE_MS = 1000;

/** Stops the body at the injection's position, with no word of explanation. */
export function breakOff(reply: Reply, { position, reached }: PlacedInjection, ending: Ending): Reply {
  return editFrom(reply, position, (_rest, at) => ({ frames: [markerFrame(at, { reached })], ending }));
}

/** Ends the body cleanly at the injection's position, unless it would have ended so with nothing more to say. */
export function endShort(reply: Reply, injection: PlacedInjection): Reply {
  const { framing, isLive } = reply;
  const follower =
    framing && isLive && framing.name !== "websocket" ? followerFor(framing, injection) : undefined;
  const matters = (frame: Frame): boolean => (framing ? frame.isEvent : sizeOf(frame) > 0);
  return editFrom(
    reply,
    injection.position,
    (rest, at) => {
      const ended: FrameChain = {
        frames: [markerFrame(at, { reached: injection.reached })],
        ending: "finish",
      };
      const held: Frame[] = [];
      const silence = lazy(() => sleep(LIVE_SILENCE_MS, ended, { ref: false }));
      const endIfShort = (chain: FrameChain): FrameChain => {
        const isShort = chain.frames.some(matters) || (!chain.next && chain.ending !== "finish");
        if (isShort) return ended;
        for (const frame of chain.frames) held.push(frame);
        const passed = continueWith(chain, chain.next ? [] : held, endIfShort);
        if (!isLive || !passed.next || follower?.end) return passed;
        return { frames: [], next: () => Promise.race([passed.next(), silence()]) };
      };
      return endIfShort(rest);
    },
    follower && ((frame) => follower.push(bytesOf(frame))),
  );
}

/** Ends a stream with the events that its provider would send there, unless it is too late for them. */
export function endStream(reply: Reply, injection: PlacedInjection, end: EarlyEnd): Reply {
  const { framing } = reply;
  const { position, reached, operation } = injection;
  if (!framing) return reply;
  const follower = followerFor(framing, injection);
  const { reader } = follower;
  return editFrom(
    reply,
    position,
    (rest, at) => {
      // A WebSocket goes on after each answer's last event.
      if (follower.end && framing.name !== "websocket") return rest;
      const events = reader ? nativeEnding(reader, end) : genericEnding(operation.style, framing, end);
      if (events.length === 0) return rest;
      const frames = events.map((event, index) =>
        frameOf(at, framing.encode(event, position + index), { isEvent: true }),
      );
      if (framing.closing) frames.push(frameOf(at, framing.closing));
      return { frames: [markerFrame(at, { reached }), ...frames], ending: "finish" };
    },
    (frame) => follower.push(bytesOf(frame)),
  );
}

function nativeEnding(reader: StreamReader, end: EarlyEnd): StreamEvent[] {
  const { choices } = reader.decoded();
  const hasFinished = choices.length > 0 && choices.every(({ finish }) => finish);
  return end.kind === "finish" && hasFinished ? [] : reader.endEarly(end);
}

function genericEnding(style: Style, framing: Framing, end: EarlyEnd): StreamEvent[] {
  if (end.kind !== "error") return [];
  const { message, errorType: type, code } = end;
  // This framing has a kind of message for errors, and its clients look nowhere else.
  if (framing.name === "eventstream")
    return [{ event: "internalServerException", data: JSON.stringify({ message }) }];
  const { body } = style.error(500, message, { type, code }, "");
  // A message has no name but its own type.
  return [{ data: JSON.stringify(framing.name === "websocket" ? { type: "error", ...body } : body) }];
}

export function needsFormat({ format }: Target): string | undefined {
  return format ? undefined : "needs a generation endpoint of a known format";
}

/** A well-formed answer that stops short. A plain one keeps half its output, or none at position 0. */
export function finishEarly(
  reply: Reply,
  injection: PlacedInjection,
  finish: "length" | "content_filter",
): Reply {
  const {
    operation: { codec },
    position,
    reached,
  } = injection;
  if (!codec || reply.status >= 300) return reply;
  if (reply.framing) return endStream(reply, injection, { kind: "finish", finish });
  const body = gather(reply.body, (frames) => {
    const whole = parseObject(joinFrames(frames).toString());
    if (!whole || codec.decodePlain(whole).choices.length === 0) return frames;
    const text = stringifyExact(codec.endPlainEarly(whole, finish, position === 0 ? 0 : 0.5));
    return [...markersOf(frames), frameOf(frames.at(-1)?.at ?? reply.headAt, text, { marker: { reached } })];
  });
  return { ...reply, body };
}
