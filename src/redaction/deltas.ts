import { NEVER_JOINED, placeOf } from "../protocols/common/deltas.js";
import { FIELD_NAME, type Replacement, type Segment } from "./segments.js";

/** A text this long that comes every time is being restated, as a citation is in every chunk. */
const RESTATED_LENGTH = 24;

export function isJoined(field: string): boolean {
  return field !== "" && field !== FIELD_NAME && !NEVER_JOINED.test(field);
}

function isRestated(channel: readonly Segment[]): boolean {
  return channel.every(({ text }) => text.length >= RESTATED_LENGTH && text === channel[0]?.text);
}

/** Groups the segments that a client would join: the same field, in the same place. */
export function channelsOf(frames: readonly string[], segments: readonly Segment[][]): Segment[][] {
  const channels = new Map<string, Segment[]>();
  frames.forEach((frame, index) => {
    const place = placeOf(frame);
    const seen = new Map<string, number>();
    for (const segment of segments[index] ?? []) {
      const { field } = segment;
      if (!isJoined(field)) continue;
      seen.set(field, (seen.get(field) ?? 0) + 1);
      const name = `${place} ${field} ${seen.get(field)}`;
      const channel = channels.get(name);
      if (channel) channel.push(segment);
      else channels.set(name, [segment]);
    }
  });
  return [...channels.values()].filter((channel) => channel.length > 1 && !isRestated(channel));
}

/** Replaces in the text that the pieces add up to. New text goes where the old began, and leaves the later pieces. */
export function replaceAcross(
  pieces: readonly { text: string }[],
  find: (joined: string) => readonly Replacement[],
): void {
  const joined = pieces.map(({ text }) => text).join("");
  const replacements = find(joined);
  let next = 0;
  let position = 0;
  let pieceEnd = 0;
  for (const piece of replacements.length ? pieces : []) {
    pieceEnd += piece.text.length;
    piece.text = "";
    for (let one = replacements[next]; one && one.start < pieceEnd; one = replacements[++next]) {
      piece.text += joined.slice(position, one.start) + one.text;
      position = one.end;
    }
    piece.text += joined.slice(position, pieceEnd);
    position = Math.max(position, pieceEnd);
  }
}
