import { diffArrays } from "diff";

export interface Stretch {
  readonly text: string;
  readonly isChanged: boolean;
}

/** A side with no line is `undefined`. */
export type DiffRow =
  | { readonly kind: "same"; readonly text: string }
  | { readonly kind: "skipped"; readonly lines: number }
  | { readonly kind: "changed"; readonly recorded?: Stretch[]; readonly sent?: Stretch[] };

const CONTEXT_LINES = 6;
const CONTEXT_CHARACTERS = 200;
const CHANGED_CHARACTERS = 3000;
/** Past these, the whole is marked as changed: a diff's time grows with the square of the edits. */
const MOST_LINE_EDITS = 1000;
const MOST_WORD_EDITS = 300;

function shortened(text: string, kept = CONTEXT_CHARACTERS): string {
  return text.length <= kept * 3 ? text : `${text.slice(0, kept)} … ${text.slice(-kept)}`;
}

function stretchOf(text: string, isChanged: boolean): Stretch {
  return { text: shortened(text, isChanged ? CHANGED_CHARACTERS : CONTEXT_CHARACTERS), isChanged };
}

/** One of JSON's escapes, such as that of a line break, is no part of the word after it. */
function wordsOf(line: string): string[] {
  return line.match(/\\(?:u\w{4}|.)|[\p{L}\p{M}\p{N}_]+|./gsu) ?? [];
}

function changedRow(recorded: string | undefined, sent: string | undefined): DiffRow {
  const words =
    recorded && sent && diffArrays(wordsOf(recorded), wordsOf(sent), { maxEditLength: MOST_WORD_EDITS });
  const side = (text: string | undefined, other: "added" | "removed"): Stretch[] | undefined => {
    if (!words) return text === undefined ? undefined : [stretchOf(text, true)];
    return words
      .filter((change) => !change[other])
      .map(({ value, added, removed }) => stretchOf(value.join(""), added || removed));
  };
  return { kind: "changed", recorded: side(recorded, "added"), sent: side(sent, "removed") };
}

function sameRows(lines: readonly string[]): DiffRow[] {
  const rows = (some: readonly string[]): DiffRow[] =>
    some.map((text) => ({ kind: "same", text: shortened(text) }));
  const skipped = lines.length - CONTEXT_LINES * 2;
  if (skipped < 3) return rows(lines);
  return [
    ...rows(lines.slice(0, CONTEXT_LINES)),
    { kind: "skipped", lines: skipped },
    ...rows(lines.slice(-CONTEXT_LINES)),
  ];
}

function changedRows(recorded: readonly string[], sent: readonly string[]): DiffRow[] {
  return Array.from({ length: Math.max(recorded.length, sent.length) }, (_, index) =>
    changedRow(recorded[index], sent[index]),
  );
}

/** Two texts, side by side. */
export function diffRows(recorded: string, sent: string): DiffRow[] {
  // In indented JSON a comma comes and goes with the line after it, and is no difference.
  const [before = [], after = []] = [recorded, sent].map((text) =>
    text ? text.split(text.startsWith("{\n") ? /,?\n/ : "\n") : [],
  );
  const changes = diffArrays(before, after, { maxEditLength: MOST_LINE_EDITS });
  if (!changes) return changedRows(before, after);
  return changes.flatMap(({ value, added, removed }, index) => {
    const next = changes[index + 1];
    if (removed) return changedRows(value, next?.added ? next.value : []);
    if (added) return changes[index - 1]?.removed ? [] : changedRows([], value);
    return sameRows(value);
  });
}
