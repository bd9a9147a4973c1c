import type { Framing } from "../core/framing.js";
import { AS_TEXT } from "../framing/text.js";

import { markFor, type Redactor } from "./redactor.js";
import { isSignedField, looksSecret, MARK } from "./secrets.js";
import { rewrite, type Segment, segmentsOf } from "./segments.js";

/** These repeat, or are filler: joined across frames they mean nothing. */
const NEVER_JOINED =
  /^(?:|id|\w+_id|object|model|type|role|obfuscation|system_fingerprint|service_tier|event)$/;
/** Only the first fragment of a Chat tool call has the type `function`. */
const EVENT_TYPE = /"type":\s?"(?!function")([^"]{0,100})/;
const INDEXES = /index":\s?\d+/g;

/** Groups the segments that a client would join: the same field, of the same kind of event, choice and block. */
function channelsOf(frames: readonly string[], segments: readonly Segment[][]): Segment[][] {
  const channels = new Map<string, Segment[]>();
  frames.forEach((frame, index) => {
    const place = `${EVENT_TYPE.exec(frame)?.[1]} ${frame.match(INDEXES)}`;
    const seen = new Map<string, number>();
    for (const segment of segments[index] ?? []) {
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

/**
 * Redacts the frames of one response, also where a secret spans deltas. Every other byte stays as it was.
 * `isError` marks a body in which the provider may name the account.
 */
export function redactFrames(
  frames: readonly Buffer[],
  redactor: Redactor,
  isError: boolean,
  framing: Pick<Framing, "textOf" | "withText"> = AS_TEXT,
): Buffer[] {
  const redact = (field: string, text: string): string =>
    isError && field === "user_id" && looksSecret(text) ? MARK : redactor.field(field, text);
  const boilerplate = new Map<string, Set<string> | undefined>();
  const isBoilerplate = (field: string, text: string): boolean => {
    if (!boilerplate.has(field)) boilerplate.set(field, NEVER_JOINED.test(field) ? new Set() : undefined);
    const known = boilerplate.get(field);
    if (known && !known.has(text) && redact(field, text) === text) known.add(text);
    return known?.has(text) ?? false;
  };
  const texts = frames.map((bytes) => framing.textOf(bytes) ?? "");
  const segments = texts.map((text) => segmentsOf(text, isBoilerplate));
  for (const channel of channelsOf(texts, segments)) redactAcross(channel, redactor);
  return frames.map((bytes, index) => {
    const text = texts[index];
    if (!text) return redactor.bytes(bytes);
    const own = segments[index] ?? [];
    for (const segment of own) segment.text = redact(segment.field, segment.text);
    const redacted = rewrite(text, own);
    return redacted === text ? bytes : framing.withText(bytes, redacted);
  });
}
