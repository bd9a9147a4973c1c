/** How many characters two texts share at the start, and then at the end. */
export interface SharedEnds {
  readonly prefix: number;
  readonly suffix: number;
}

/** On long texts, comparing slices is many times faster than comparing characters. */
const STRIDES = [4096, 64, 1];
/** What differs beyond this much of a text is taken to differ wholly. */
const MOST_COMPARED = 20_000;
const WORD = /\p{Script=Han}|[\p{L}\p{N}_]+/gu;

export function sharedEnds(one: string, other: string): SharedEnds {
  const most = Math.min(one.length, other.length);
  let prefix = 0;
  let suffix = 0;
  const start = (text: string, size: number): string => text.slice(prefix, prefix + size);
  const end = (text: string, size: number): string =>
    text.slice(text.length - suffix - size, text.length - suffix);
  for (const size of STRIDES)
    while (prefix + size <= most && start(one, size) === start(other, size)) prefix += size;
  for (const size of STRIDES)
    while (prefix + suffix + size <= most && end(one, size) === end(other, size)) suffix += size;
  return { prefix, suffix };
}

export function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** From 0 for the same words in any order, to 1 for none in common. */
export function changedShare(one: string, other: string): number {
  const { prefix, suffix } = sharedEnds(one, other);
  const middleOf = (text: string): string => text.slice(prefix, text.length - suffix);
  const [old, now] = [middleOf(one), middleOf(other)];
  const counts = new Map<string, number>();
  for (const word of wordsIn(old.slice(0, MOST_COMPARED))) counts.set(word, (counts.get(word) ?? 0) + 1);
  let kept = 0;
  for (const word of wordsIn(now.slice(0, MOST_COMPARED))) {
    const left = counts.get(word) ?? 0;
    if (left > 0) kept += word.length + 1;
    counts.set(word, left - 1);
  }
  return Math.max(0, old.length + now.length - 2 * kept) / (one.length + other.length || 1);
}

/** How many of the shorter text's words the other has too, from 0 to 1. A template around a question keeps them all. */
export function keptShare(one: string, other: string): number {
  const [fewer, more] = [one, other]
    .map((text) => new Set(wordsIn(text.toLowerCase())))
    .sort((a, b) => a.size - b.size) as [Set<string>, Set<string>];
  return fewer.size === 0
    ? Number(more.size === 0)
    : [...fewer].filter((word) => more.has(word)).length / fewer.size;
}
