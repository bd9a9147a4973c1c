import { tryParse } from "../core/json.js";
import { stringEnd } from "../core/json-text.js";

/** A stretch of a frame that holds text: a JSON string, or a line that is not JSON. */
export interface Segment {
  readonly start: number;
  readonly end: number;
  /** The JSON field that holds it: "" for a field's own name. */
  readonly field: string;
  readonly isJson: boolean;
  readonly original: string;
  text: string;
}

const STARTS_JSON = /^\s*[[{"]/;
const LINE = /(data: ?)?([^\r\n]+)/g;
const COLON = /\s*:/y;

const isJson = (text: string): boolean => STARTS_JSON.test(text) && tryParse(text) !== undefined;

/** `isBoilerplate` names the texts that need no segment, as most of a stream is the same names and ids again. */
export function segmentsOf(
  frame: string,
  isBoilerplate: (field: string, text: string) => boolean,
): Segment[] {
  const segments: Segment[] = [];
  const addStrings = (from: number, to: number): void => {
    let name = "";
    for (let start = frame.indexOf('"', from); start !== -1 && start < to; ) {
      const end = stringEnd(frame, start);
      const inner = frame.slice(start + 1, end - 1);
      const text = inner.includes("\\") ? (JSON.parse(`"${inner}"`) as string) : inner;
      COLON.lastIndex = end;
      const isName = COLON.test(frame);
      const field = isName ? "" : name;
      if (!isBoilerplate(field, text))
        segments.push({ start, end, field, isJson: true, original: text, text });
      if (isName) name = text;
      start = frame.indexOf('"', end);
    }
  };
  if (isJson(frame)) {
    addStrings(0, frame.length);
    return segments;
  }
  LINE.lastIndex = 0;
  for (let line = LINE.exec(frame); line; line = LINE.exec(frame)) {
    const [, prefix = "", text = ""] = line;
    const start = line.index + prefix.length;
    const end = start + text.length;
    if (isJson(text)) addStrings(start, end);
    else if (!isBoilerplate(prefix, text))
      segments.push({ start, end, field: prefix, isJson: false, original: text, text });
  }
  return segments;
}

/** The frame with its changed segments written back. Every other byte stays as it was. */
export function rewrite(frame: string, segments: readonly Segment[]): string {
  let result = "";
  let position = 0;
  for (const { start, end, isJson, original, text } of segments) {
    if (text === original) continue;
    result += frame.slice(position, start) + (isJson ? JSON.stringify(text) : text);
    position = end;
  }
  return result + frame.slice(position);
}
