import { crc32 } from "node:zlib";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import fc from "fast-check";
import { expect, test } from "vitest";
import { chunkedEventStream, eventStream } from "../../src/framing/eventstream.js";
import { splitBody } from "../../src/framing/index.js";
import { CLAUDE, say } from "../support/bedrock.js";
import { post } from "../support/http.js";
import { recording } from "../support/recording.js";

const frameOf = (data, event = "contentBlockDelta") => eventStream.encode({ event, data }, 0) as Buffer;

function prelude(length) {
  const bytes = Buffer.alloc(12);
  bytes.writeUInt32BE(length);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, 8)), 8);
  return bytes;
}

test.each([eventStream, chunkedEventStream])("events survive any cutting of the bytes (%#)", (framing) => {
  const texts = fc.array(fc.string({ unit: "grapheme" }), { maxLength: 6 });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 300 }), (sent, size) => {
      const whole = Buffer.concat(sent.map((data) => framing.encode({ event: "delta", data }, 0) as Buffer));
      const splitter = framing.splitter();
      const frames = [];
      for (let at = 0; at < whole.length; at += size)
        frames.push(...splitter.push(whole.subarray(at, at + size)));
      expect(frames.flatMap(framing.decode).map(({ data }) => data)).toEqual(sent);
      expect(splitter.pendingBytes).toBe(0);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("any damaged byte is reported, and every byte is kept", () => {
  const whole = Buffer.concat([frameOf("{}"), frameOf("{}")]);
  for (let at = 0; at < whole.length; at++) {
    const damaged = Buffer.from(whole);
    damaged[at] ^= 0x80;
    const frames = splitBody(damaged, eventStream);
    expect(Buffer.concat(frames).equals(damaged)).toBe(true);
    expect(frames.filter((frame) => eventStream.damage(frame))).toHaveLength(1);
  }
});

test("a frame that claims 4 GB holds only what has come", () => {
  const splitter = eventStream.splitter();
  expect(splitter.push(Buffer.concat([prelude(0xffff_ffff), Buffer.alloc(20)]))).toEqual([]);
  expect(splitter.pendingBytes).toBe(32);
  expect(eventStream.damage(splitter.flush()[0])).toMatch(/length/);
});

test("a failure that is all in the headers is an error event", () => {
  const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from);
  const header = (value) => ({ type: "string" as const, value });
  const headers = {
    ":message-type": header("error"),
    ":error-code": header("InternalFailure"),
    ":error-message": header("Try again"),
  };
  expect(eventStream.decode(Buffer.from(codec.encode({ headers, body: Buffer.alloc(0) })))).toEqual([
    { event: "error", data: '{"message":"Try again"}' },
  ]);
});

test.each([
  ["checksum", Buffer.concat([frameOf("{}").subarray(0, -1), Buffer.from("?")])],
  ["length", Buffer.concat([prelude(0xffff_ffff), Buffer.from("short")])],
])("the recorder relays a frame with a wrong %s", async (_fault, frame) => {
  const sent = Buffer.concat([frameOf('{"role":"assistant"}', "messageStart"), frame]);
  const { tape } = await recording(
    (response) => response.writeHead(200, { "content-type": eventStream.contentType }).end(sent),
    { record: "bedrock" },
  );
  const response = await post(`${tape.url}/bedrock/model/${CLAUDE}/converse-stream`, {
    messages: [say("Hi")],
  });
  expect(Buffer.from(await response.arrayBuffer()).equals(sent)).toBe(true);
});
