import { stringsIn } from "../../support/strings-in.js";
import { termsOf } from "../../support/terms.js";

export interface Ranked {
  readonly index: number;
  /** Between 0 and 1. */
  readonly score: number;
}

/** BM25's usual constants. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const LEAST_SCORE = 0.01;

/** A document's text, or all the texts in one that is an object. */
export function documentText(document: unknown): string {
  return typeof document === "string" ? document : [...stringsIn(document)].join("\n");
}

/** The texts by how well their words match the query's (BM25), the best first. Equals keep their order. */
export function rankTexts(query: string, texts: readonly string[]): Ranked[] {
  const wanted = new Set(termsOf(query));
  const holders = new Map<string, number>();
  const documents = texts.map((text) => {
    const terms = termsOf(text);
    const counts = new Map<string, number>();
    for (const term of terms) if (wanted.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) holders.set(term, (holders.get(term) ?? 0) + 1);
    return { length: terms.length, counts };
  });
  const usualLength = documents.reduce((sum, { length }) => sum + length, 0) / documents.length;
  const ranked = documents.map(({ length, counts }, index) => {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / usualLength);
    let sum = 0;
    for (const [term, count] of counts) {
      const rarity = Math.log((documents.length + 1) / ((holders.get(term) as number) + 0.5)) + 1;
      sum += (rarity * count * (SATURATION + 1)) / (count + damping);
    }
    return { index, score: Math.round(((sum + LEAST_SCORE) / (sum + 1)) * 1e8) / 1e8 };
  });
  return ranked.sort((one, other) => other.score - one.score);
}
