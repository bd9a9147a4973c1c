import type { JsonObject } from "../../support/json.js";
import type { Random } from "../../support/random.js";

const MOST_STEP_FACTOR = 1000;
const NEIGHBOURS = 32;

/** What a number of such a name usually is. */
const USUAL_RANGES: readonly [RegExp, number, number][] = [
  [/\bage\b/, 18, 80],
  [/\byear\b/, 1990, 2026],
  [/\blat(itude)?\b/, -60, 60],
  [/\b(lon|lng|longitude)\b/, -170, 170],
  [/\b(confidence|probability|ratio)\b/, 0, 1],
  [/\b(temp|temperature)\b/, 5, 30],
  [/\b(count|limit|quantity|days|page|rating|month|day|hour)\b/, 1, 5],
];

interface Range {
  readonly low: number;
  readonly high: number;
  /** The ends that do not themselves count. */
  readonly excluded: readonly number[];
}

export function rangeOf(nodes: readonly JsonObject[]): Range {
  let low = -Number.MAX_VALUE;
  let high = Number.MAX_VALUE;
  const excluded: number[] = [];
  for (const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } of nodes) {
    // Draft 4 and OpenAPI 3.0 write `exclusiveMinimum: true` beside `minimum`.
    const above = exclusiveMinimum === true ? minimum : exclusiveMinimum;
    const below = exclusiveMaximum === true ? maximum : exclusiveMaximum;
    for (const end of [minimum, above]) if (typeof end === "number") low = Math.max(low, end);
    for (const end of [maximum, below]) if (typeof end === "number") high = Math.min(high, end);
    for (const end of [above, below]) if (typeof end === "number") excluded.push(end);
  }
  return { low, high, excluded };
}

/** Undoes binary rounding: 3 × 0.1 is 0.3. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(15));
}

export function isMultiple(value: number, step: number): boolean {
  return Number.isInteger(tidy(value / step));
}

function commonStep(steps: readonly number[]): number {
  return steps.reduce((common, step) => {
    const [small, large] = common < step ? [common, step] : [step, common];
    for (let factor = 1; factor <= MOST_STEP_FACTOR; factor++) {
      if (isMultiple(large * factor, small)) return tidy(large * factor);
    }
    return tidy(common * step);
  });
}

interface NumberContext {
  /** The property's name, as lower-case words. */
  readonly label: string;
  readonly random: Random;
  /** How many values are taken already. */
  readonly spread: number;
  /** Where to start, in place of a plausible number. */
  readonly wanted: number | undefined;
}

/** Numbers in range, from a plausible one onwards, until there are no more. */
export function* numberCandidates(
  nodes: readonly JsonObject[],
  isInteger: boolean,
  { label, random, spread, wanted }: NumberContext,
): Generator<number> {
  const { low, high } = rangeOf(nodes);
  if (low > high) return;
  const steps = nodes.flatMap(({ multipleOf: step }) => (typeof step === "number" && step > 0 ? [step] : []));
  if (isInteger) steps.push(1);
  const fineStep = Math.min(0.01, 10 ** Math.floor(Math.log10((high - low) / (10 + spread))));
  const step = steps.length > 0 ? commonStep(steps) : fineStep;
  const first = Math.ceil(tidy(low / step));
  const last = Math.floor(tidy(high / step));

  const [, usualLow = 1, usualHigh = 100] = USUAL_RANGES.find(([name]) => name.test(label)) ?? [];
  const width = usualHigh - usualLow + spread * step * 4;
  const from = Math.max(low, high <= usualLow ? high - width : usualLow);
  const to = Math.min(high, from + width);
  const start = Math.min(
    Math.max(Math.round((wanted ?? from + random.next() * (to - from)) / step), first),
    last,
  );

  // Some validators divide in binary and refuse 0.3 as a multiple of 0.1, so such values wait their turn.
  const inexact: number[] = [];
  for (
    let offset = 0;
    Number.isSafeInteger(start) && (start + offset <= last || start - offset >= first);
    offset++
  ) {
    for (const index of offset === 0 ? [start] : [start + offset, start - offset]) {
      if (index < first || index > last) continue;
      const value = tidy(index * step);
      if (inexact.length > NEIGHBOURS + spread || steps.every((each) => Number.isInteger(value / each)))
        yield value;
      else inexact.push(value);
    }
  }
  yield* inexact;
  // Where there is no room for a step, or the numbers are too large to count in steps.
  yield* [from, to, low / 2 + high / 2, from * 2, to * 2].filter(Number.isFinite);
}
