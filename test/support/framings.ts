import { chunkedEventStream, eventStream } from "../../src/framing/eventstream.js";
import { splitBody } from "../../src/framing/index.js";
import { jsonArray } from "../../src/framing/json-array.js";
import { ndjson } from "../../src/framing/ndjson.js";
import { sse } from "../../src/framing/sse.js";

export const FRAMINGS = { sse, ndjson, jsonArray, eventStream, chunkedEventStream };

/** A whole stream whose events have these texts as their data. */
export function bodyOf(framing, texts) {
  const frames = texts.map((data, index) => framing.encode({ data }, index));
  return Buffer.concat([...frames, framing.closing ?? ""].map((frame) => Buffer.from(frame)));
}

/** The data of each whole event in a body. */
export function eventsOf(framing, body) {
  return splitBody(body, framing).flatMap((frame) => framing.decode(frame).map(({ data }) => data));
}
