import { createParser } from "eventsource-parser";
import type { Framing, StreamEvent } from "../core/framing.js";
import { SseSplitter } from "./sse-splitter.js";
import { AS_TEXT } from "./text.js";

/** The events in a text, whole frames or a whole body. One with no closing blank line is not an event. */
export function parseEvents(text: string): StreamEvent[] {
  const events: StreamEvent[] = [];
  // The parser holds back a last CR, in case an LF follows.
  createParser({ onEvent: (event) => events.push(event) }).feed(text.endsWith("\r") ? `${text}\n` : text);
  return events;
}

/** Makes the `encode` of a stream whose lines end so. */
export function sseEncoder(lineEnd: string): (event: StreamEvent) => string {
  const blankLine = lineEnd + lineEnd;
  // Deltas come in runs of one name.
  let name: string | undefined;
  let opening = "data: ";
  return ({ event, data, isOneLine }) => {
    if (event !== name) opening = event ? ["event: ", event, lineEnd, "data: "].join("") : "data: ";
    name = event;
    return (
      opening +
      (isOneLine || !data.includes("\n") ? data : data.replaceAll("\n", `${lineEnd}data: `)) +
      blankLine
    );
  };
}

const DATA_LINE = /(?:^\uFEFF?|[\r\n])data[:\r\n]/;

/** Whether a frame holds an event, and not only comments. */
function isEventFrame(text: string): boolean {
  return DATA_LINE.test(text) && /(?:\n\r?\n|[\r\n]\r|\r\r\n)$/.test(text.slice(-3));
}

/** Whether a text is just one event, in the form that most providers send. Far quicker than the splitter. */
export function isPlainEvent(text: unknown): boolean {
  if (typeof text !== "string" || text.includes("\r")) return false;
  const data = text.startsWith("event:") ? text.indexOf("\n") + 1 : 0;
  return (
    text.startsWith("data:", data) && text.indexOf("\n", data) === text.length - 2 && text.endsWith("\n")
  );
}

export const sse = {
  name: "sse",
  contentType: "text/event-stream; charset=utf-8",
  heartbeat: ": heartbeat\n\n",
  splitter: () => new SseSplitter(),
  isEvent: (frame) => isEventFrame(frame.toString()),
  decode: (frame) => parseEvents(frame.toString()),
  encode: sseEncoder("\n"),
  ...AS_TEXT,
} satisfies Framing;
