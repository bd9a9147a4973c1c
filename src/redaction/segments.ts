import { tryParse } from "../support/json.js";
import { stringEnd } from "../support/json-text.js";
import type { Span } from "../support/pattern.js";

/** A stretch of a frame that holds text: a JSON string, or lines that are not JSON. */
export interface Segment {
  readonly start: number;
  readonly end: number;
  /** The JSON field that holds it: `FIELD_NAME` for a field's own name, and `DATA_LINE` for an event's bare text. */
  readonly field: string;
  readonly isJson: boolean;
  readonly original: string;
  text: string;
}

export const FIELD_NAME = ":";
export const DATA_LINE = "data:";
/** Not `[DONE]`: a parser that fails takes far longer than one that does not. */
const STARTS_JSON = /^\s*(?:[{"]|\[(?![A-Z]))/;
const LINE = /(data: ?)?([^\r\n]+)/g;
const COLON = /\s*:/y;
/** What a frame has around its one object: an event's name, or an array's punctuation. */
const OPENING = /^(?:(?:event: ?[\w.-]{1,60}\r?\n)?data: ?|[\s[,]*)$/;
const CLOSING = /^[\s\]]*$/;

const isJson = (text: string): boolean => STARTS_JSON.test(text) && tryParse(text) !== undefined;

/** Where a frame's JSON is, if it holds nothing else. */
function soleJson(frame: string): Span | undefined {
  const [start, end] = [frame.indexOf("{"), frame.lastIndexOf("}") + 1];
  const isBare = start !== -1 && OPENING.test(frame.slice(0, start)) && CLOSING.test(frame.slice(end));
  if (isBare && isJson(frame.slice(start, end))) return [start, end];
  return isJson(frame) ? [0, frame.length] : undefined;
}

/** Visits each JSON value of a frame, and the texts between them. */
export function partsOf(
  frame: string,
  onJson: (start: number, end: number) => void,
  onText: (start: number, end: number, field: string) => void = () => {},
): void {
  const sole = soleJson(frame);
  if (sole) {
    onJson(...sole);
    return;
  }
  // Plain lines stay together, as a private key has many.
  let position = 0;
  for (const { 1: prefix = "", 2: line = "", index } of frame.matchAll(LINE)) {
    const holdsJson = isJson(line);
    if (!holdsJson && !prefix) continue;
    if (index > position) onText(position, index, "");
    const start = index + prefix.length;
    position = start + line.length;
    if (holdsJson) onJson(start, position);
    else onText(start, position, DATA_LINE);
  }
  if (position < frame.length) onText(position, frame.length, "");
}

/** `isNeeded` can pass over texts, as most of a stream is the same names and ids again. */
export function segmentsOf(frame: string, isNeeded: (text: string, field: string) => boolean): Segment[] {
  const segments: Segment[] = [];
  const add = (start: number, end: number, field: string, text: string, isJson: boolean): void => {
    if (isNeeded(text, field)) segments.push({ start, end, field, isJson, original: text, text });
  };
  const addStrings = (from: number, to: number): void => {
    let name = "";
    for (let start = frame.indexOf('"', from); start !== -1 && start < to; ) {
      const end = stringEnd(frame, start);
      const inner = frame.slice(start + 1, end - 1);
      const text = inner.includes("\\") ? (JSON.parse(`"${inner}"`) as string) : inner;
      COLON.lastIndex = end;
      const isName = COLON.test(frame);
      add(start, end, isName ? FIELD_NAME : name, text, true);
      if (isName) name = text;
      start = frame.indexOf('"', end);
    }
  };
  partsOf(frame, addStrings, (start, end, field) => add(start, end, field, frame.slice(start, end), false));
  return segments;
}

/** The frame with its changed segments written back. Every other byte stays as it was. */
export function rewrite(frame: string, segments: readonly Segment[]): string {
  const changed = segments.filter(({ text, original }) => text !== original);
  return replaced(
    frame,
    changed.map(({ start, end, isJson, text }) => ({
      start,
      end,
      text: isJson ? JSON.stringify(text) : text,
    })),
  );
}

export interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** `replacements` are in order, and do not overlap. */
export function replaced(original: string, replacements: readonly Replacement[]): string {
  let result = "";
  let position = 0;
  for (const { start, end, text } of replacements) {
    result += original.slice(position, start) + text;
    position = end;
  }
  return result + original.slice(position);
}
