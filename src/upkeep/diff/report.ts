import type { DescribedChange } from "../../changes/description.js";
import { groupByCause } from "../../summary/causes.js";
import { Groups } from "../../support/groups.js";
import { plural, printable } from "../../support/printable.js";
import type { TurnDifference } from "./differences.js";

/** How the report is written. Each method gets plain text, and gives lines. */
export interface Markup {
  title(text: string): string[];
  diff(caption: string, lines: readonly string[], isInTurn: boolean): string[];
  file(path: string, lines: readonly string[]): string[];
  turn(text: string): string[];
}

export const PLAIN: Markup = {
  title: (text) => [text],
  diff(caption, lines, isInTurn) {
    const indent = isInTurn ? "    " : "";
    return [...(isInTurn ? [] : [""]), `${indent}${caption}:`, ...lines.map((line) => `${indent}  ${line}`)];
  },
  file: (path, lines) => ["", path, ...lines],
  turn: (text) => [`  ${text}`],
};

/** Longer than any run of backticks in the text, so that the text cannot end it. */
const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));

/** A title names tools and fields between backticks. Nothing else in it may become markup, a link or a mention. */
function inline(text: string): string {
  const spans = printable(text).split(/(`[^`]+`)/);
  const escaped = (plain: string): string =>
    plain.replace(/[\\`*_[\]<>&|~$#!@]|:(?=\S)|(?<=www)\./g, (mark) => (mark === "@" ? "`@`" : `\\${mark}`));
  return spans.map((span, index) => (index % 2 ? span : escaped(span))).join("");
}

export const MARKDOWN: Markup = {
  title: (text) => [`### ${inline(text)}`],
  diff(caption, lines, isInTurn) {
    const fence = fenceFor(lines.join("\n"), 3);
    return ["", `${inline(caption)}:`, "", `${fence}diff`, ...lines, fence].map((line) =>
      isInTurn && line ? `  ${line}` : line,
    );
  },
  file(path, lines) {
    const fence = fenceFor(path, 1);
    return ["", `#### ${fence} ${path} ${fence}`.replace(/^#### ` (.*) `$/, "#### `$1`"), "", ...lines];
  },
  turn: (text) => [`- ${inline(text)}`],
};

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const captionOf = ({ title, line }: DescribedChange): string =>
  capitalised(title) + (line ? ` at line ${line}` : "");
const keyOf = ({ title, diff }: DescribedChange): string => [title, ...diff].join("\n");

function fateOf({ state, answer, isStale, wasStale }: TurnDifference): string | undefined {
  if (state !== "changed") return isStale ? "its answer is stale" : undefined;
  if (answer.length > 0) return `the answer changed${isStale ? ", and is stale" : ""}`;
  if (isStale) return "the answer is kept, and is stale";
  return wasStale ? "the answer is the same, and no longer stale" : "the answer is the same";
}

function* turnLines(
  turn: TurnDifference,
  shared: ReadonlyMap<string, number>,
  style: Markup,
): Generator<string> {
  const { state, movedFrom, changes, question, answer } = turn;
  const titles = changes.map(
    (change) => change.title + (shared.has(keyOf(change)) ? ` (${shared.get(keyOf(change))})` : ""),
  );
  const facts = [
    state !== "changed" && state,
    movedFrom && `moved from ${movedFrom}`,
    ...titles,
    fateOf(turn),
  ];
  yield* style.turn(`Turn ${turn.turn}: ${facts.filter(Boolean).join("; ")}`);
  for (const change of changes)
    if (!shared.has(keyOf(change))) yield* style.diff(captionOf(change), change.diff, true);
  if (question.length > 0) yield* style.diff("The request", question, true);
  if (answer.length > 0) yield* style.diff("The answer", answer, true);
}

/** A change that several turns share is shown once, at the top, under a number. */
export function* reportLines(
  turns: readonly TurnDifference[],
  range: string,
  style: Markup,
): Generator<string> {
  const files = new Groups<string, TurnDifference>();
  for (const turn of turns) files.add(turn.file, turn);
  const counts = (["changed", "added", "removed"] as const).flatMap((state) => {
    const { length } = turns.filter((turn) => turn.state === state);
    return length > 0 ? `${plural(length, "turn")} ${state}` : [];
  });
  const since = range.includes("..") ? `in ${range}` : `since ${range}`;
  if (turns.length === 0) return yield* style.title(`No prompt or answer has changed ${since}.`);
  const newAnswers = turns.filter(({ state, answer }) => state === "changed" && answer.length > 0).length;
  const stale = turns.filter(({ isStale }) => isStale).length;
  yield* style.title(
    `${counts.join(", ")} in ${plural(files.size, "cassette")} ${since}: ${plural(newAnswers, "answer")} changed, ${stale} stale.`,
  );
  const causes = groupByCause(turns, () => true).filter(({ notes }) => notes.length > 1);
  for (const [index, cause] of causes.entries())
    yield* style.diff(
      `(${index + 1}) ${captionOf(cause)}, in ${cause.notes.length} turns`,
      cause.diff,
      false,
    );
  const shared = new Map(causes.map((cause, index) => [keyOf(cause), index + 1]));
  for (const [file, own] of files)
    yield* style.file(
      file,
      [...own].flatMap((turn) => [...turnLines(turn, shared, style)]),
    );
}
