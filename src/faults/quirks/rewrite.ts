import { bytesOf, type Frame, frameOf, markerFrame } from "../../core/frame.js";
import type { Framing } from "../../core/framing.js";
import { isObject, type JsonObject, tryParse } from "../../core/json.js";
import type { Reply } from "../../core/reply.js";
import type { Format } from "../../protocols/index.js";
import { editNextEvents, mapFrames, prepend, withContent } from "../chains.js";
import type { Injection } from "../kind.js";
import { editFrom } from "../position.js";

type Stream = Reply & { readonly framing: Framing };

export interface Quirk {
  readonly formats: readonly Format[];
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
  let hasStruck = false;
  let index = -1;
  const body = mapFrames(reply.body, (frame) => {
    if (frame.isEvent) index++;
    const { event, data } = jsonEventOf(frame, reply.framing);
    if (!data) return frame;
    const before = JSON.stringify(data);
    edit(data, frame);
    const edited = JSON.stringify(data);
    if (edited === before) return frame;
    const rewritten = withContent(frame, reply.framing.encode({ event, data: edited }, index));
    if (hasStruck) return rewritten;
    hasStruck = true;
    return [markerFrame(frame.at, { reached }), rewritten];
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
  return editFrom(reply, 0, (body) =>
    editNextEvents(body, 1, (span, rest) => {
      const first = span[0] as Frame;
      const text = reply.framing.encode(
        { data: JSON.stringify(make(jsonEventOf(first, reply.framing).data ?? {})) },
        side === "before" ? 0 : 1,
      );
      const added = frameOf(first.at, text, { isEvent: true, marker: { reached } });
      return prepend(side === "before" ? [added, first] : [first, added], rest);
    }),
  );
}

function jsonEventOf(frame: Frame, framing: Framing): { event?: string | undefined; data?: JsonObject } {
  const [parsed] = frame.isEvent ? framing.decode(bytesOf(frame)) : [];
  const data = parsed && tryParse(parsed.data);
  return isObject(data) ? { event: parsed?.event, data } : {};
}

/** The objects in a list, or the value itself if it is one. A real stream may hold anything. */
export function objectsAt(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}

/** The whole output items that a Responses event carries. */
export function itemsIn(data: JsonObject): JsonObject[] {
  return [...objectsAt(data.item), ...objectsAt(data.response).flatMap(({ output }) => objectsAt(output))];
}
