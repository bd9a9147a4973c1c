import type { Framing } from "../core/framing.js";
import type { SocketMessage } from "../core/socket.js";
import { BaseSplitter } from "./splitter.js";
import { AS_TEXT } from "./text.js";

// This form never goes on the wire. It lets the player, the faults and the log take a session as a stream of events.
// A frame is a byte for the sender, a byte for the type, four for the length, and the data.
const HEAD_BYTES = 6;
const TYPES = ["text", "binary", "close"] as const;

export function encodeMessage({ from, type, data }: SocketMessage): Buffer {
  const head = Buffer.of(Number(from === "client"), TYPES.indexOf(type), 0, 0, 0, 0);
  head.writeUInt32BE(data.length, 2);
  return Buffer.concat([head, data]);
}

function encodeText(text: string): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_BYTES + Buffer.byteLength(text));
  frame.writeUInt16BE(0);
  frame.writeUInt32BE(frame.write(text, HEAD_BYTES), 2);
  return frame;
}

export function decodeMessage(frame: Buffer): SocketMessage {
  const type = TYPES[frame[1] as number] as SocketMessage["type"];
  return { from: frame[0] ? "client" : "server", type, data: frame.subarray(HEAD_BYTES) };
}

/** No fault cuts a message, so every chunk holds whole frames. */
class WebSocketSplitter extends BaseSplitter {
  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    for (let end = 0; end < chunk.length; ends.push(end)) end += HEAD_BYTES + chunk.readUInt32BE(end + 2);
    return ends;
  }
}

const isEvent = (frame: Buffer): boolean => frame.length > 0 && TYPES[frame[1] as number] !== "close";

export const webSocket: Framing = {
  name: "websocket",
  contentType: "application/websocket",
  splitter: () => new WebSocketSplitter(),
  isEvent,
  decode: (frame) => (isEvent(frame) ? [{ data: frame.toString("utf8", HEAD_BYTES) }] : []),
  encode: ({ data }) => encodeText(data),
  textOf: (frame) => AS_TEXT.textOf(decodeMessage(frame).data),
  withText: (frame, text) => encodeMessage({ ...decodeMessage(frame), data: Buffer.from(text) }),
};

export function messagesIn(bytes: Buffer): SocketMessage[] {
  return new WebSocketSplitter()
    .frameEnds(bytes)
    .map((end, index, ends) => decodeMessage(bytes.subarray(index > 0 ? ends[index - 1] : 0, end)));
}
