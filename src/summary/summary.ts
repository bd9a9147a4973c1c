import type { DescribedChange } from "../changes/description.js";
import type { MissCause } from "../changes/miss-cause.js";
import { plural, printable } from "../support/printable.js";
import { groupByCause, grouped } from "./causes.js";
import { mergeNotes, type Notes, type UpdateNote } from "./notes.js";

type Note = MissCause | UpdateNote;

const CAUSES_SHOWN = 12;
const NAMES_SHOWN = 3;

const distinct = (values: readonly (string | undefined)[]): string[] =>
  [...new Set(values)].filter((value) => value !== undefined).sort();

/** As `in 20 tests`, with their names if they are few. Requests that name no test are counted themselves. */
function whereAmong(notes: readonly Note[]): string {
  const tests = distinct(notes.map(({ folder }) => folder || undefined));
  const unnamed = notes.filter(({ folder }) => !folder).length;
  const names = tests.length <= NAMES_SHOWN ? ` (${tests.join(", ")})` : "";
  const counts = [
    tests.length > 0 && plural(tests.length, "test") + names,
    unnamed > 0 && plural(unnamed, "request"),
  ];
  return `in ${counts.filter(Boolean).join(" and ")}`;
}

/** Each cause once, with its commonest diff. A change that `isAlwaysShown` has its own. */
function* causeLines(
  notes: readonly Note[],
  isAlwaysShown?: (change: DescribedChange) => boolean,
): Generator<string> {
  let left = CAUSES_SHOWN;
  for (const cause of groupByCause(notes, isAlwaysShown)) {
    if (!isAlwaysShown?.(cause) && left-- <= 0) continue;
    const { title, line, diff, otherDiffs } = cause;
    yield `  ${title.charAt(0).toUpperCase()}${title.slice(1)}${line ? ` at line ${line}` : ""}, ${whereAmong(cause.notes)}:`;
    yield* diff.map((text) => `    ${text}`);
    if (otherDiffs > 0) yield `    ... and in ${plural(otherDiffs, "other way")}`;
  }
  if (left < 0) yield `  ... and ${plural(-left, "more change")}`;
}

function* groupLines<Some extends Note>(
  notes: readonly Some[],
  keyOf: (note: Some) => string | undefined,
  lineOf: (key: string, where: string) => string,
): Generator<string> {
  const groups = grouped(notes, (note) => keyOf(note) ?? "").filter(([key]) => key);
  for (const [key, group] of groups.slice(0, CAUSES_SHOWN)) yield `  ${lineOf(key, whereAmong(group))}`;
  if (groups.length > CAUSES_SHOWN) yield `  ... and ${groups.length - CAUSES_SHOWN} more`;
}

const refusalLines = (notes: readonly Note[]): Iterable<string> =>
  groupLines(
    notes,
    ({ refusal }) => refusal,
    (refusal, where) => `An update cannot keep the answer ${where}: ${refusal}.`,
  );

function* missLines(misses: readonly MissCause[]): Generator<string> {
  if (misses.length === 0) return;
  yield `tokentape: ${plural(misses.length, "request")} had no cassette.`;
  yield* causeLines(misses);
  yield* groupLines(
    misses,
    ({ changes, refusal, request }) => (changes.length > 0 || refusal ? undefined : request),
    (request, where) => `Nothing like this ${request} was recorded, ${where}.`,
  );
  yield* refusalLines(misses);
  yield* distinct(misses.map(({ toUpdate }) => toUpdate));
  for (const setting of distinct(misses.map(({ suggestion }) => suggestion)).slice(0, NAMES_SHOWN))
    yield `If that value cannot change the answer, set ${setting}.`;
  yield* distinct(misses.map(({ toRecord }) => toRecord));
}

function* updateLines(updates: readonly UpdateNote[]): Generator<string> {
  const inState = (state: UpdateNote["state"]): UpdateNote[] =>
    updates.filter((note) => note.state === state);
  const stale = inState("written").filter(({ changes }) => changes.length > 0);
  if (stale.length > 0) {
    yield `tokentape: kept the recorded answers to ${plural(stale.length, "changed request")}.`;
    yield* causeLines(stale, ({ kind }) => kind !== "setup");
    yield "Those answers are now stale, and recording renews them. To review the change: tokentape diff";
  }
  const copies = inState("written").filter(({ from }) => from !== undefined);
  if (copies.length > 0) {
    const sources = distinct(copies.map(({ from }) => from || "the top folder"));
    const from = sources.length > NAMES_SHOWN ? plural(sources.length, "other folder") : sources.join(", ");
    yield `tokentape: copied answers from ${from}, ${whereAmong(copies)}. To find the cassettes that no test uses any more: tokentape prune`;
  }
  const [removed, refused, unwritten] = [inState("removed"), inState("refused"), inState("carried")];
  if (removed.length > 0)
    yield `tokentape: removed ${plural(removed.length, "take")} that nothing asks for any more, ${whereAmong(removed)}.`;
  if (refused.length > 0) yield `tokentape: nothing was written ${whereAmong(refused)}.`;
  yield* refusalLines(refused);
  if (unwritten.length > 0)
    yield `tokentape: nothing was written ${whereAmong(unwritten)}: an update waits for the test, or the command around it, to pass.`;
}

/** The end of a run: what an update did, and what missed, by cause. The lines are safe for a terminal. */
export function summarise(notes: readonly Notes[]): string[] {
  const { misses, updates } = mergeNotes(notes);
  return [...updateLines(updates), ...missLines(misses)].map((line) =>
    printable(line.replaceAll("\t", "  ")),
  );
}

/** A run that passes may have meant its misses. */
export function withoutMisses({ updates }: Notes): Notes {
  return { updates };
}
