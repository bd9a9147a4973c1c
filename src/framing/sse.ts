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

/** An event's `data:` lines, with the blank line after them. */
export function dataLines({ data, isOneLine }: StreamEvent, lineEnd: string): string {
  const lines = isOneLine || !data.includes("\n") ? data : data.replaceAll("\n", `${lineEnd}data: `);
  return `data: ${lines}${lineEnd}${lineEnd}`;
}

function formatEvent(event: StreamEvent): string {
  return (event.event ? `event: ${event.event}\n` : "") + dataLines(event, "\n");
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
  encode: formatEvent,
  ...AS_TEXT,
} satisfies Framing;
