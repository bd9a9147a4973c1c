import { bytesOf, frameOf, joinFrames, packFrames } from "../../core/frame.js";
import { JSON_TYPE, type Reply } from "../../core/reply.js";
import type { Codec, EncodedEvent } from "../../protocols/codec.js";
import { bareEvent } from "../../protocols/common/events.js";
import { parseObject } from "../../protocols/common/lenient.js";
import { errorReply } from "../../protocols/error-reply.js";
import { errorMessageIn } from "../../protocols/field-names.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Call } from "../call.js";
import { plainTokens } from "../token-counter.js";
import type { PreparedTake } from "./prepared-take.js";

/** A plain answer says only how long it took in all. This share of that goes before the first event. */
const FIRST_EVENT_SHARE = 0.3;

/** An error under HTTP 200 must become an event: an SDK would take bare JSON for an empty stream. */
function eventsOf(body: JsonObject, { codecContext }: Call, codec: Codec): EncodedEvent[] {
  const message = errorMessageIn(body);
  if (message === undefined) return [...codec.plainToStream(body, codecContext)];
  return codec.reader(codecContext).endEarly({ kind: "error", message }).map(bareEvent);
}

type TimedEvent = EncodedEvent & { readonly at: number };

function spreadOut(
  text: string,
  call: Call,
  codec: Codec,
  from: number,
  to: number,
): TimedEvent[] | undefined {
  const body = parseObject(text);
  const events = body && eventsOf(body, call, codec);
  return events?.map((event, index) => ({
    ...event,
    at: from + ((to - from) * (index + 1)) / events.length,
  }));
}

function recordedEvents({ framing, body }: Reply, call: Call): TimedEvent[] | undefined {
  if (!framing) return undefined;
  const follower = call.follow(framing);
  return body.frames.flatMap((frame) => {
    const tokens = follower.push(bytesOf(frame));
    return framing.decode(bytesOf(frame)).map((event) => ({ ...bareEvent(event), at: frame.at, tokens }));
  });
}

/** A recorded stream as plain JSON or in another framing, or plain JSON as a stream. A recorded failure stays a failure. */
export function convertTake({ reply, ending }: PreparedTake, call: Call, codec: Codec): Reply {
  const { framing } = call.operation;
  if (reply.status >= 300 || reply.framing?.name === framing?.name) return reply;
  const text = joinFrames(reply.body.frames).toString();
  const duration = reply.body.frames.at(-1)?.at ?? reply.headAt;
  const headers = { ...reply.headers, "content-type": framing?.contentType ?? JSON_TYPE };
  const converted = { status: reply.status, headers, headAt: duration, framing };
  const broken: Reply = {
    ...converted,
    body: { frames: [], ending: ending === "finish" ? "close" : ending },
  };
  if (ending !== "finish") return broken;

  if (framing) {
    const headAt = reply.framing ? reply.headAt : duration * FIRST_EVENT_SHARE;
    const events = reply.framing
      ? recordedEvents(reply, call)
      : spreadOut(text, call, codec, headAt, duration);
    if (!events) return reply;
    const drafts = events.map(({ at, ...event }, index) => {
      return { at, content: framing.encode(event, index), tokens: event.tokens, isEvent: true };
    });
    if (framing.closing) drafts.push({ at: duration, content: framing.closing, tokens: 0, isEvent: false });
    return { ...converted, headAt, body: { frames: packFrames(drafts), ending } };
  }

  const reader = codec.reader(call.codecContext);
  for (const frame of reply.body.frames)
    for (const event of reply.framing?.decode(bytesOf(frame)) ?? []) reader.push(event);
  const { error, choices } = reader.decoded();
  if (error !== undefined) return { ...errorReply(call.operation.style, 500, error), headAt: duration };
  if (choices.length === 0 || choices.some(({ finish }) => !finish)) return broken;
  const body = stringifyExact(reader.toPlain());
  return {
    ...converted,
    body: { frames: [frameOf(duration, body, { tokens: plainTokens(call, body) })], ending },
  };
}
