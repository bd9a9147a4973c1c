import { isDeepStrictEqual } from "node:util";
import { eventAsText, eventFromText, eventStream } from "../../framing/eventstream.js";
import type { SocketSession, StoredFrame, Take } from "../schema.js";
import type { PackedTake } from "./file-schema.js";
import { packRows } from "./runs.js";
import { numbersIn } from "./series.js";
import { expandRows, faultIn, textOfValue, type Value } from "./templates.js";
import type { AnswerTexts } from "./texts.js";

/** A short event's checksums may happen to be UTF-8. */
function asBinary([at, content]: StoredFrame): StoredFrame {
  return [at, typeof content === "string" ? { base64: Buffer.from(content).toString("base64") } : content];
}

/** Binary events as text, where that gives the same bytes back. */
function asText([at, content]: StoredFrame): StoredFrame {
  const text =
    typeof content === "object" && "base64" in content && eventAsText(Buffer.from(content.base64, "base64"));
  return [at, text || content];
}

function asBytes([at, content]: StoredFrame): StoredFrame {
  return [at, typeof content === "string" ? { base64: eventFromText(content).toString("base64") } : content];
}

function tryToPack(take: Take): PackedTake {
  const { frames, socket, ...fields } = take;
  if (socket) {
    const { rows, ...filling } = packRows(socket.messages);
    return { ...fields, ...filling, frames, socket: { ...socket, messages: rows } } as PackedTake;
  }
  const isBinary = String(take.headers["content-type"]).startsWith(eventStream.contentType);
  const { rows, ...filling } = packRows(isBinary ? frames.map(asBinary).map(asText) : frames);
  return { ...fields, ...(isBinary && { framing: "eventstream" }), ...filling, frames: rows } as PackedTake;
}

/** A take as a file holds it. One that would not expand to the same bytes is kept as it came. */
export function packTake(take: Take): PackedTake {
  // Its audio far outweighs what that would save, and packing would hold other requests up.
  if (take.socket?.audio) return take;
  const packed = tryToPack(take);
  if (faultInTake(packed)) return take;
  const { frames, socket } = expandTake(packed);
  const isSame = packed.framing
    ? isDeepStrictEqual(frames, take.frames.map(asBinary))
    : isDeepStrictEqual([frames, socket?.messages], [take.frames, take.socket?.messages]);
  return isSame ? packed : take;
}

export function expandTake(packed: PackedTake): Take {
  const { values: _, escapes: __, framing, frames: rows, socket, ...fields } = packed;
  const frames = expandRows(rows, packed) as StoredFrame[];
  const take: Take = { ...fields, frames: framing ? frames.map(asBytes) : frames };
  if (socket)
    take.socket = { ...socket, messages: expandRows(socket.messages, packed) as SocketSession["messages"] };
  return take;
}

/** The time of a take's last frame, without expanding it. */
export function durationOf({ frames, headersAt }: PackedTake): number {
  const times = frames.at(-1)?.[0] ?? headersAt;
  return typeof times === "number" ? times : (numbersIn(times).at(-1) as number);
}

/** Why a take cannot be expanded, if it cannot. */
export function faultInTake(take: PackedTake): string | undefined {
  return (
    faultIn(take.frames, "frames", take) ??
    (take.socket && faultIn(take.socket.messages, "socket.messages", take))
  );
}

export function saidIn({ values = {} }: PackedTake): AnswerTexts {
  return new Map(Object.entries<Value>(values).map(([name, value]) => [name, textOfValue(value)]));
}
