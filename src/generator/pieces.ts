/** What belongs to the character before it: marks, skin tones, tags, trailing jamo, and joined emoji. */
const TAIL = String.raw`(?:[\p{M}\p{Emoji_Modifier}\u{E0020}-\u{E007F}\u1160-\u11FF]|\u200D[^]?)*`;
const FLAG = String.raw`\p{RI}{2}`;
const RUNS = String.raw`[\p{sc=Latin}\d]{1,7}|\p{L}{1,2}|[!-/:-@[-\x60{-~]{1,3}|(?:\r?\n){1,2}| {1,7}`;

// Built on first use, as Unicode classes are slow to compile. Intl.Segmenter is far slower on every call.
let piecePattern: RegExp | undefined;
let characterPattern: RegExp | undefined;

/** Cuts text into deltas of about a token or two, never inside a character. */
export function splitPieces(text: string): string[] {
  piecePattern ??= new RegExp(` ?(?:${RUNS}|${FLAG}|[^])${TAIL}`, "gu");
  return text.match(piecePattern) ?? [];
}

/** The whole characters at the start of `text` that fit, by whatever measure `fits` applies. */
export function clip(text: string, fits: (start: string) => boolean): string {
  characterPattern ??= new RegExp(`(?:${FLAG}|\r\n|[^])${TAIL}`, "gu");
  const ends = Array.from(text.matchAll(characterPattern), (match) => match.index + match[0].length);
  let low = 0;
  let high = ends.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (fits(text.slice(0, ends[middle]))) low = middle + 1;
    else high = middle;
  }
  return text.slice(0, ends[low - 1] ?? 0);
}
