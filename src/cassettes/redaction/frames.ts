import { isUtf8 } from "node:buffer";
import { tryParse } from "../../core/json.js";
import { stringEnd } from "../../core/json-text.js";
import { markFor, type Redactor } from "./redactor.js";
import { isSignedField, looksSecret, MARK } from "./secrets.js";

/** A stretch of a frame that holds text: a JSON string, or a line that is not JSON. */
interface Segment {
  readonly start: number;
  readonly end: number;
  readonly field: string;
  readonly isJson: boolean;
  readonly original: string;
  text: string;
}

/** These repeat, or are filler: joined across frames they mean nothing. */
const NEVER_JOINED =
  /^(?:|id|\w+_id|object|model|type|role|obfuscation|system_fingerprint|service_tier|event)$/;

function jsonSegments(frame: string, from: number, to: number): Segment[] {
  const segments: Segment[] = [];
  const colon = /\s*:/y;
  let field = "";
  for (let start = frame.indexOf('"', from); start !== -1 && start < to; ) {
    const end = stringEnd(frame, start);
    const inner = frame.slice(start + 1, end - 1);
    const text = inner.includes("\\") ? (JSON.parse(`"${inner}"`) as string) : inner;
    colon.lastIndex = end;
    const isKey = colon.test(frame);
    segments.push({ start, end, field: isKey ? "" : field, isJson: true, original: text, text });
    if (isKey) field = text;
    start = frame.indexOf('"', end);
  }
  return segments;
}

function segmentsOf(frame: string): Segment[] {
  if (/^\s*[[{]/.test(frame) && tryParse(frame) !== undefined) return jsonSegments(frame, 0, frame.length);
  return [...frame.matchAll(/(data: ?)?([^\r\n]*)/g)].flatMap(({ index, 1: prefix = "", 2: text = "" }) => {
    const start = index + prefix.length;
    const end = start + text.length;
    if (/^\s*[[{"]/.test(text) && tryParse(text) !== undefined) return jsonSegments(frame, start, end);
    return text ? [{ start, end, field: prefix, isJson: false, original: text, text }] : [];
  });
}

/** Groups the segments that a client would join: the same field, of the same kind of event, choice and block. */
function channelsOf(frames: readonly string[], segments: readonly Segment[][]): Segment[][] {
  const channels = new Map<string, Segment[]>();
  frames.forEach((frame, index) => {
    const own = segments[index] ?? [];
    const indexes = frame.match(/(?<=index":\s?)\d+/g) ?? [];
    const place = `${own.find(({ field }) => field === "type")?.text.replace(/^function$/, "") ?? ""} ${indexes}`;
    const seen = new Map<string, number>();
    for (const segment of own) {
      const { field, text } = segment;
      if (NEVER_JOINED.test(field) || isSignedField(field, text)) continue;
      seen.set(field, (seen.get(field) ?? 0) + 1);
      const name = `${place} ${field} ${seen.get(field)}`;
      const channel = channels.get(name);
      if (channel) channel.push(segment);
      else channels.set(name, [segment]);
    }
  });
  return [...channels.values()].filter((channel) => channel.length > 1);
}

/** The mark goes where a secret starts, and the rest of it is taken out of the later deltas. */
function redactAcross(channel: readonly Segment[], redactor: Redactor): void {
  const joined = channel.map(({ text }) => text).join("");
  const spans = redactor.spans(joined);
  let next = 0;
  let position = 0;
  let segmentEnd = 0;
  for (const segment of spans.length ? channel : []) {
    segmentEnd += segment.text.length;
    segment.text = "";
    for (let span = spans[next]; span && span[0] < segmentEnd; span = spans[++next]) {
      segment.text += joined.slice(position, span[0]) + markFor(joined.slice(...span));
      position = span[1];
    }
    segment.text += joined.slice(position, segmentEnd);
    position = Math.max(position, segmentEnd);
  }
}

function rewrite(frame: string, segments: readonly Segment[]): string {
  let result = "";
  let position = 0;
  for (const { start, end, isJson, original, text } of segments) {
    if (text === original) continue;
    result += frame.slice(position, start) + (isJson ? JSON.stringify(text) : text);
    position = end;
  }
  return result + frame.slice(position);
}

/**
 * Redacts the frames of one response, also where a secret spans deltas. Every other byte stays as it was.
 * `isError` marks a body in which the provider may name the account.
 */
export function redactFrames(frames: readonly Buffer[], redactor: Redactor, isError: boolean): Buffer[] {
  const texts = frames.map((bytes) => (isUtf8(bytes) ? bytes.toString() : ""));
  const segments = texts.map(segmentsOf);
  for (const channel of channelsOf(texts, segments)) redactAcross(channel, redactor);
  // Keys and constant fields come again in every frame.
  const verdicts = new Map<string, string>();
  for (const segment of segments.flat()) {
    const { field, text } = segment;
    const verdict = field ? undefined : verdicts.get(text);
    const namesUser = isError && field === "user_id" && looksSecret(text);
    segment.text = verdict ?? (namesUser ? MARK : redactor.field(field, text));
    if (!field) verdicts.set(text, segment.text);
  }
  return frames.map((bytes, index) => {
    const text = texts[index];
    if (!text) return redactor.bytes(bytes);
    const redacted = rewrite(text, segments[index] ?? []);
    return redacted === text ? bytes : Buffer.from(redacted);
  });
}
