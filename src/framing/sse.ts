import { createParser } from "eventsource-parser";

export interface SseEvent {
  readonly event?: string | undefined;
  readonly data: string;
}

/** The events in a text, whole frames or a whole body. One with no closing blank line is not an event. */
export function parseEvents(text: string): SseEvent[] {
  const events: SseEvent[] = [];
  // The parser holds back a last CR, in case an LF follows.
  createParser({ onEvent: (event) => events.push(event) }).feed(text.endsWith("\r") ? `${text}\n` : text);
  return events;
}

export function formatEvent({ event, data }: SseEvent): string {
  return `${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

const DATA_LINE = /(?:^\uFEFF?|[\r\n])data[:\r\n]/;

/** Whether a frame holds an event, and not only comments. */
export function isEventFrame(text: string): boolean {
  return DATA_LINE.test(text) && /(?:\n\r?\n|[\r\n]\r|\r\r\n)$/.test(text.slice(-3));
}

export function isEventStream(contentType: string | string[] | undefined): boolean {
  return /^text\/event-stream/i.test(String(contentType));
}
