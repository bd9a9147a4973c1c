import type { Framing } from "../core/framing.js";
import { AS_TEXT } from "../framing/text.js";
import { channelsOf, isJoined, replaceAcross } from "./deltas.js";
import { replaceInLogprobs } from "./logprobs.js";
import type { Redactor } from "./redactor.js";
import { type Replacement, replaced, rewrite, type Segment, segmentsOf } from "./segments.js";

type TextFraming = Pick<Framing, "textOf" | "withText">;
/** `field` is the JSON field that holds the text. The replacements are in order, and do not overlap. */
export type Find = (text: string, field: string) => Replacement[];

/** Most of a stream is the same names and ids again. */
function remembering(find: Find): Find {
  const byField = new Map<string, Map<string, Replacement[]>>();
  return (text, field) => {
    const known = byField.get(field) ?? new Map<string, Replacement[]>();
    let replacements = known.get(text);
    if (!replacements) {
      replacements = find(text, field);
      byField.set(field, known.set(text, replacements));
    }
    return replacements;
  };
}

/** `isWhole` picks the deltas that are also searched by themselves, in case they were never meant to be joined. */
function replaceInTexts(
  texts: readonly string[],
  find: Find,
  isWhole: (delta: string) => boolean,
  streamed?: readonly string[],
): string[] {
  const findAlone = remembering(find);
  const segments = texts.map((frame) =>
    segmentsOf(frame, (text, field) => isJoined(field) || findAlone(text, field).length > 0),
  );
  const deltas = new Set<Segment>();
  for (const channel of channelsOf(texts, segments)) {
    if (streamed && !streamed.includes(channel[0]?.field ?? "")) continue;
    replaceAcross(channel, (joined) => find(joined, channel[0]?.field ?? ""));
    for (const segment of channel) deltas.add(segment);
  }
  return texts.map((frame, index) => {
    const own = segments[index] ?? [];
    for (const segment of own) {
      const { text, field } = segment;
      if (!deltas.has(segment) || isWhole(text)) segment.text = replaced(text, findAlone(text, field));
    }
    return rewrite(frame, own);
  });
}

/** A frame that is not changed is the same object as before. */
function editTexts(
  frames: readonly Buffer[],
  framing: TextFraming,
  edit: (texts: string[]) => string[],
  editBytes = (bytes: Buffer): Buffer => bytes,
): Buffer[] {
  const texts = frames.map((bytes) => framing.textOf(bytes));
  const edited = edit(texts.map((text) => text ?? ""));
  return frames.map((bytes, index) => {
    if (texts[index] === undefined) return editBytes(bytes);
    return edited[index] === texts[index] ? bytes : framing.withText(bytes, edited[index] as string);
  });
}

/** Replaces text in the frames of one response, also where it spans deltas. Every other byte stays as it was. */
export function replaceInFrames(
  frames: readonly Buffer[],
  framing: TextFraming | undefined,
  find: Find,
  /** The only fields that come in deltas, where a format says so. */
  streamed?: readonly string[],
): Buffer[] {
  return editTexts(frames, framing ?? AS_TEXT, (texts) => replaceInTexts(texts, find, () => false, streamed));
}

/** Redacts the frames of one response. `isError` marks a body in which the provider may name the account. */
export function redactFrames(
  frames: readonly Buffer[],
  base: Redactor,
  isError: boolean,
  framing: TextFraming = AS_TEXT,
): Buffer[] {
  const redactor = isError ? base.forError() : base;
  const find = (text: string, field = ""): Replacement[] => redactor.replacements(text, field);
  return editTexts(
    frames,
    framing,
    (texts) => replaceInTexts(replaceInLogprobs(texts, find), find, (delta) => delta.length >= 16),
    (bytes) => redactor.bytes(bytes),
  );
}
