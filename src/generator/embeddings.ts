import { Random } from "../support/random.js";
import { termsOf } from "../support/terms.js";

const SLOTS_PER_WORD = 16;
/** The weight of the part that is a text's own, beside 1 for its words: word order counts a little. */
const OWN_WEIGHT = 0.3;

type Input = string | readonly number[];

/** In place, and with plain loops: the callbacks of a typed array cost many times the arithmetic. */
function normalise(vector: Float32Array): Float32Array {
  let squares = 0;
  for (let index = 0; index < vector.length; index++) squares += (vector[index] as number) ** 2;
  const length = Math.sqrt(squares) || 1;
  for (let index = 0; index < vector.length; index++) vector[index] = (vector[index] as number) / length;
  return vector;
}

/** Each word pushes on a few dimensions of its own, so texts that share words point the same way. */
export function embed(input: Input, dimensions: number): Float32Array {
  const counts = new Map<string, number>();
  const terms = typeof input === "string" ? termsOf(input) : input.map(String);
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  const shared = new Float32Array(dimensions);
  for (const [term, count] of counts) {
    const random = new Random(term);
    for (let slot = 0; slot < SLOTS_PER_WORD; slot++) {
      const index = random.integer(0, dimensions - 1);
      shared[index] = (shared[index] as number) + (random.next() - 0.5) * Math.sqrt(count);
    }
  }
  const random = new Random(JSON.stringify(input));
  const spread = OWN_WEIGHT * Math.sqrt(12 / dimensions);
  normalise(shared);
  for (let index = 0; index < dimensions; index++)
    shared[index] = (shared[index] as number) + (random.next() - 0.5) * spread;
  return normalise(shared);
}
