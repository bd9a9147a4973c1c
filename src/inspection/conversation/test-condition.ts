import { placeholdersIn } from "../../core/placeholder.js";
import type { JsonObject } from "../../support/json.js";
import { type Digest, timeOf } from "./digest.js";

const CONDITION_CHARACTERS = 60;
/** An app's side requests, such as for a title, also come just before and after its conversation. */
const NEARBY_MS = 2000;

interface Condition {
  readonly when: JsonObject | undefined;
  meets(digest: Digest): boolean;
}

/** Whole characters, up to the first that was redacted. */
function startOf(text = ""): string {
  const length = Math.min(CONDITION_CHARACTERS, placeholdersIn(text)[0]?.index ?? Infinity);
  return text.slice(0, length).replace(/\p{Cs}$/u, "");
}

/** From the one that is least likely to change as the app does. */
function conditionsOn(first: Digest): Condition[] {
  const [system, prompt] = [startOf(first.system[0]?.view.text), startOf(first.prompt)];
  return [
    { when: undefined, meets: () => true },
    { when: { path: first.path }, meets: ({ path }) => path.includes(first.path) },
    { when: { model: first.model }, meets: ({ model }) => model === first.model },
    ...first.tools.map((tool): Condition => ({ when: { tool }, meets: ({ tools }) => tools.includes(tool) })),
    {
      when: { system },
      meets: (digest) => !system || digest.system.some(({ view }) => view.text.includes(system)),
    },
    { when: { prompt }, meets: (digest) => digest.prompt.includes(prompt) },
  ];
}

/** The condition that all of a conversation meets, and the fewest of the requests around it. */
export function conditionFor(
  own: readonly Digest[],
  all: readonly Digest[],
): { when: JsonObject | undefined; hasRivals: boolean } {
  const [first, last] = [own[0], own.at(-1)] as [Digest, Digest];
  const members = new Set(own);
  const [start, end] = [timeOf(first), timeOf(last)];
  const within = (margin: number): Digest[] =>
    all.filter(
      (other) =>
        other.group === first.group &&
        !members.has(other) &&
        timeOf(other) > start - margin &&
        timeOf(other) < end + margin,
    );
  const nearby = within(NEARBY_MS);
  const count = ({ meets }: Condition): number => nearby.filter(meets).length;
  const { when, meets } = conditionsOn(first)
    .filter((condition) => own.every(condition.meets))
    .reduce((best, next) => (count(next) < count(best) ? next : best));
  return { when, hasRivals: within(0).some(meets) };
}
