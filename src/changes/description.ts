import { diffArrays } from "diff";
import { LRUCache } from "lru-cache";
import type { Redactor } from "../redaction/redactor.js";
import type { Change, ChangeKind } from "./changes.js";
import { type SharedEnds, sharedEnds } from "./words.js";

/** One thing that differs between two requests, with secrets redacted. */
export interface DescribedChange {
  /** `setup`: the system prompt, tools, settings or model. `wording`: the user's words, or a tool's result. */
  readonly kind: ChangeKind;
  /** As "the system prompt changed", or "the tool `refund` was added". */
  readonly title: string;
  /** The first line that changed, from 1, in a text that has several. */
  readonly line?: number | undefined;
  /** The first difference, on one line. Empty for something long that was added or removed. */
  readonly excerpt: string;
  /** The changed lines, each after `- ` or `+ `. */
  readonly diff: readonly string[];
}

/** How much of a diff to show. */
export interface DiffSize {
  readonly lines: number;
  readonly width: number;
  /** Set where a line is cut only outside what differs. */
  readonly isWhole?: boolean;
}

const BRIEF: DiffSize = { lines: 8, width: 110 };
export const FULL: DiffSize = { lines: 1000, width: 160, isWhole: true };
const EXCERPT: DiffSize = { lines: 1, width: 70 };
const MOST_REMEMBERED = 500;
const CHANGES_LISTED = 3;
const MOST_CHANGES = 50;
const CONTEXT = 24;
/** Past this, all between the first and last change is shown as changed: a diff's time grows with its square. */
const MOST_EDITS = 500;
const SECRET_MARGIN = 8192;

/** A text, around where it differs. */
function around(text: string, { prefix, suffix }: SharedEnds, { width, isWhole }: DiffSize): string {
  if (text.length <= width) return text;
  const start = Math.max(0, Math.min(prefix - CONTEXT, text.length - width));
  const end = Math.min(
    isWhole ? Infinity : start + width,
    Math.max(text.length - suffix, prefix) + Math.max(CONTEXT, width / 2),
  );
  return `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}

/** Runs of lines that were removed, with those that took their place. */
function hunksOf(before: string[], after: string[]): { removed: string[]; added: string[] }[] {
  const parts = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (!parts) return [{ removed: before, added: after }];
  return parts.flatMap(({ added, removed, value }, index) => {
    const next = parts[index + 1];
    if (removed) return [{ removed: value, added: next?.added ? next.value : [] }];
    return added && !parts[index - 1]?.removed ? [{ removed: [], added: value }] : [];
  });
}

export function diffLines(before: string | undefined, after: string | undefined, size: DiffSize): string[] {
  const lines = hunksOf(before?.split("\n") ?? [], after?.split("\n") ?? []).flatMap(({ removed, added }) => {
    const side = (sign: string, own: string[], other: string[]): string[] =>
      own.map((line, index) => `${sign} ${around(line, sharedEnds(line, other[index] ?? ""), size)}`);
    return [...side("-", removed, added), ...side("+", added, removed)];
  });
  if (lines.length <= size.lines) return lines;
  return [...lines.slice(0, size.lines - 1), `… and ${lines.length - size.lines + 1} more lines`];
}

function excerptOf(before: string | undefined, after: string | undefined): string {
  const quoted = (text: string): string =>
    /^(?:[-\d.]+|true|false|null)$/.test(text) ? text : JSON.stringify(text);
  if (before === undefined || after === undefined) {
    const only = before ?? after ?? "";
    return only.length <= CONTEXT && !only.includes("\n") ? quoted(only) : "";
  }
  const ends = sharedEnds(before, after);
  const [old, now] = [before, after].map((text) => quoted(around(text, ends, EXCERPT)));
  return `${old} is now ${now}`;
}

function describeChange(change: Change, redactor: Redactor, size = BRIEF): DescribedChange {
  const { kind, subject, field } = change;
  const { prefix, suffix } = sharedEnds(change.before ?? "", change.after ?? "");
  // Redacted before it is cut, which could take a secret out of recognition. What cannot be shown is not searched.
  const [before, after] = [change.before, change.after].map((text) => {
    if (text === undefined) return undefined;
    const end = Math.min(text.length - suffix, prefix + size.lines * SECRET_MARGIN) + SECRET_MARGIN;
    return redactor.text(text.slice(Math.max(0, prefix - SECRET_MARGIN), end), field);
  });
  const verb = before === undefined ? "was added" : after === undefined ? "was removed" : "changed";
  const hasLines = verb === "changed" && `${before}${after}`.includes("\n");
  return {
    kind,
    title: redactor.text(`${subject} ${verb}`),
    line: hasLines
      ? change.after?.slice(0, prefix + Number(prefix === change.before?.length)).split("\n").length
      : undefined,
    excerpt: excerptOf(before, after),
    diff: diffLines(before, after, size),
  };
}

/** As `the system prompt changed at line 12 ("…be brief…" is now "…be short…")`. */
function inOneLine({ title, line, excerpt }: DescribedChange): string {
  return `${title}${line ? ` at line ${line}` : ""}${excerpt && ` (${excerpt})`}`;
}

/** The first few, and how many more there are. */
export function listChanges(changes: readonly DescribedChange[]): string {
  const more = changes.length > CHANGES_LISTED ? [`and ${changes.length - CHANGES_LISTED} more`] : [];
  return [...changes.slice(0, CHANGES_LISTED).map(inOneLine), ...more].join("; ");
}

export function describeChanges(changes: readonly Change[], redactor: Redactor): DescribedChange[] {
  return changes.slice(0, MOST_CHANGES).map((change) => describeChange(change, redactor));
}

/** Describes a change once, however many of a suite's requests have it. */
export class Describer {
  private readonly known = new LRUCache<string, DescribedChange>({ max: MOST_REMEMBERED });

  constructor(private readonly size = BRIEF) {}

  describe(changes: readonly Change[], redactor: Redactor): DescribedChange[] {
    return changes.map((change) => {
      const key = JSON.stringify([change.subject, change.kind, change.before, change.after]);
      if (!this.known.has(key)) this.known.set(key, describeChange(change, redactor, this.size));
      return this.known.get(key) as DescribedChange;
    });
  }
}
