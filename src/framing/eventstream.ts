import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import type * as Smithy from "@smithy/eventstream-codec";
import type { Message, MessageHeaders } from "@smithy/eventstream-codec";
import { LRUCache } from "lru-cache";
import type { Framing, StreamEvent } from "../core/framing.js";
import { JSON_TYPE } from "../core/reply.js";
import { messageOf } from "../support/errors.js";
import { isObject, tryParse } from "../support/json.js";
import { decodeText } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { loadLibrary } from "../support/libraries.js";
import { BaseSplitter } from "./splitter.js";

/** The total length, the length of the headers, and a checksum of those two. */
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const SHORTEST_FRAME = PRELUDE_BYTES + CHECKSUM_BYTES;
/** The event that carries a model's own event, as base64 in its field `bytes`. */
const CHUNK = "chunk";
const ERROR = "error";

/** Bedrock pads each event, to hide the length of its text. */
export const PADDING = { p: "abcdefghijklmnop" };

const codec = lazy(() => {
  const { EventStreamCodec } = loadLibrary("@smithy/eventstream-codec") as typeof Smithy;
  return new EventStreamCodec(decodeText, (text) => Buffer.from(text));
});

/** It only counts bytes, so the length that a frame claims is never allocated. */
class EventStreamSplitter extends BaseSplitter {
  private readonly prelude = Buffer.alloc(PRELUDE_BYTES);
  private seen = 0;
  private length = 0;
  /** After a damaged prelude no later frame can be found, so bytes pass as they come. */
  private isLost = false;

  frameEnds(chunk: Buffer): number[] {
    const ends: number[] = [];
    for (let at = 0; at < chunk.length && !this.isLost; ) {
      const isInPrelude = this.seen < PRELUDE_BYTES;
      const taken = isInPrelude
        ? chunk.copy(this.prelude, this.seen, at)
        : Math.min(this.length - this.seen, chunk.length - at);
      at += taken;
      this.seen += taken;
      if (isInPrelude && this.seen === PRELUDE_BYTES) this.readPrelude();
      if (isInPrelude || this.seen < this.length) continue;
      ends.push(at);
      this.seen = 0;
    }
    return this.isLost ? [...ends, chunk.length] : ends;
  }

  private readPrelude(): void {
    const { prelude } = this;
    this.length = prelude.readUInt32BE(0);
    this.isLost = this.length < SHORTEST_FRAME || crc32(prelude.subarray(0, 8)) !== prelude.readUInt32BE(8);
  }
}

function read(frame: Buffer): Message | Error {
  try {
    return codec().decode(frame);
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function headerBytesOf(headers: MessageHeaders): Uint8Array {
  return codec().encode({ headers, body: new Uint8Array() }).subarray(PRELUDE_BYTES, -CHECKSUM_BYTES);
}

/** The library takes many times as long, as it writes the same headers anew for each delta. */
function write(headers: Uint8Array, body: string): Buffer {
  const end = PRELUDE_BYTES + headers.length + Buffer.byteLength(body);
  const frame = Buffer.allocUnsafe(end + CHECKSUM_BYTES);
  frame.writeUInt32BE(frame.length, 0);
  frame.writeUInt32BE(headers.length, 4);
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8);
  frame.set(headers, PRELUDE_BYTES);
  frame.write(body, PRELUDE_BYTES + headers.length);
  frame.writeUInt32BE(crc32(frame.subarray(0, end)), end);
  return frame;
}

function nameOf({ headers }: Message): string | undefined {
  return (headers[":event-type"] ?? headers[":exception-type"])?.value.toString();
}

/** The fields of a chunk, if the message is one. */
function chunkOf(message: Message): { bytes: string } | undefined {
  const fields = nameOf(message) === CHUNK ? tryParse(decodeText(message.body)) : undefined;
  return isObject(fields) && typeof fields.bytes === "string"
    ? { ...fields, bytes: fields.bytes }
    : undefined;
}

function payloadOf(message: Message): Buffer {
  const chunk = chunkOf(message);
  return chunk ? Buffer.from(chunk.bytes, "base64") : Buffer.from(message.body);
}

/** A failure that the API's model does not list is all in the headers. */
function eventOf(message: Message): StreamEvent {
  const { ":error-code": code, ":error-message": text = code } = message.headers;
  if (code) return { event: ERROR, data: JSON.stringify({ message: text?.value.toString() }) };
  return { event: nameOf(message), data: payloadOf(message).toString() };
}

const asChunk = (text: string, fields: object = PADDING): string =>
  JSON.stringify({ ...fields, bytes: Buffer.from(text).toString("base64") });

export const isException = ({ event = "" }: StreamEvent): boolean =>
  event === ERROR || event.endsWith("Exception");

const headersByName = lazy(
  () =>
    new LRUCache<string, Uint8Array>({
      max: 100,
      memoMethod(event) {
        const kind = isException({ event, data: "" }) ? "exception" : "event";
        const headers = { [`:${kind}-type`]: event, ":content-type": JSON_TYPE, ":message-type": kind };
        const typed = Object.entries(headers).map(([name, value]) => [name, { type: "string", value }]);
        return headerBytesOf(Object.fromEntries(typed));
      },
    }),
);

const encode = ({ event = CHUNK, data }: StreamEvent): Buffer => write(headersByName().memo(event), data);

/** AWS's binary event stream. An event whose name ends in "Exception" is sent as one. */
export const eventStream: Framing = {
  name: "eventstream",
  contentType: "application/vnd.amazon.eventstream",
  splitter: () => new EventStreamSplitter(),
  isEvent: (frame) => !(read(frame) instanceof Error),
  decode(frame) {
    const message = read(frame);
    return message instanceof Error ? [] : [eventOf(message)];
  },
  encode,
  textOf(frame) {
    const message = read(frame);
    const payload = message instanceof Error ? undefined : payloadOf(message);
    return payload && isUtf8(payload) ? payload.toString() : undefined;
  },
  withText(frame, text) {
    const message = codec().decode(frame);
    const chunk = chunkOf(message);
    return write(headerBytesOf(message.headers), chunk ? asChunk(text, chunk) : text);
  },
  damage(frame) {
    const message = read(frame);
    return message instanceof Error ? message.message : undefined;
  },
};

/** The same, with each of a model's own events wrapped in a chunk. */
export const chunkedEventStream: Framing = {
  ...eventStream,
  encode: (event) => encode(isException(event) ? event : { event: CHUNK, data: asChunk(event.data) }),
};

/** The event's name, its payload and, on a next line, the model's own event that a chunk wraps. */
const EVENT_TEXT = /^(\w{1,100}): ([^\n]*)(?:\n(.*))?$/s;
const EMPTY_BYTES = '"bytes":""';

export function eventFromText(text: string): Buffer {
  const [, event, payload = "", wrapped] = EVENT_TEXT.exec(text) ?? [];
  if (!event) return Buffer.from(text);
  const bytes = wrapped && `"bytes":"${Buffer.from(wrapped).toString("base64")}"`;
  return encode({ event, data: bytes ? payload.replace(EMPTY_BYTES, bytes) : payload });
}

/** A frame as a text that people can read, if `eventFromText` makes the same bytes of that. */
export function eventAsText(frame: Buffer): string | undefined {
  const message = read(frame);
  if (message instanceof Error) return undefined;
  const plain = `${nameOf(message)}: ${decodeText(message.body)}`;
  const chunk = chunkOf(message);
  const text = chunk
    ? `${plain.replace(`"bytes":"${chunk.bytes}"`, EMPTY_BYTES)}\n${payloadOf(message)}`
    : plain;
  return eventFromText(text).equals(frame) ? text : undefined;
}
