import { bytesOf, type Frame, frameOf } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { stringifyExact } from "../../core/json-text.js";
import type { Reply } from "../../core/reply.js";
import { parseObject } from "../../protocols/common/lenient.js";
import type { Format } from "../../protocols/index.js";
import { mapFrames, reportOnce } from "../chains.js";
import { replaceEvents, withData } from "../events.js";
import type { Injection } from "../kind.js";

type Stream = Reply & { readonly framing: Framing };

export interface Quirk {
  readonly description: string;
  /** Left out: any stream of JSON. */
  readonly formats?: readonly Format[];
  /** Whether the client is left without the whole answer. */
  readonly withholds?: boolean;
  apply(reply: Stream, injection: Injection): Reply;
}

/** `edit` changes a fresh copy of each event's JSON. The quirk fires at the first one that comes out different. */
export function rewriteEvents(
  reply: Stream,
  { reached }: Injection,
  edit: (data: JsonObject, frame: Frame) => void,
): Reply {
  const reporting = reportOnce(reached);
  let index = -1;
  const body = mapFrames(reply.body, (frame) => {
    if (frame.isEvent) index++;
    const data = jsonEventOf(frame, reply.framing);
    if (!data) return frame;
    const before = stringifyExact(data);
    edit(data, frame);
    const edited = stringifyExact(data);
    return edited === before ? frame : reporting(withData(frame, reply.framing, edited, index));
  });
  return { ...reply, body };
}

/** Adds a chunk that is modelled on the stream's first one, before or after that. */
export function addChunk(
  reply: Stream,
  { reached }: Injection,
  side: "before" | "after",
  make: (first: JsonObject) => JsonObject,
): Reply {
  return replaceEvents(reply, 0, 1, ([first], framing) => {
    const text = framing.encode({ data: stringifyExact(make(jsonEventOf(first, framing) ?? {})) }, 0);
    const added = frameOf(first.at, text, { isEvent: true, marker: { reached } });
    return side === "before" ? [added, first] : [first, added];
  });
}

export function jsonEventOf(frame: Frame, framing: Framing): JsonObject | undefined {
  const [event] = frame.isEvent ? framing.decode(bytesOf(frame)) : [];
  return event && parseObject(event.data);
}

/** The objects in a list, or the value itself if it is one. A real stream may hold anything. */
export function objectsAt(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}

/** The whole output items that a Responses event carries. */
export function itemsIn(data: JsonObject): JsonObject[] {
  return [...objectsAt(data.item), ...objectsAt(data.response).flatMap(({ output }) => objectsAt(output))];
}
