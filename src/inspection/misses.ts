import type { MissCause } from "../changes/miss-cause.js";
import type { LogEntry } from "../log/log-entry.js";
import { groupByCause, grouped } from "../summary/causes.js";
import type { CauseView, ChangeView, Misses } from "./views.js";

type Missed = MissCause & { readonly entry: LogEntry };

export function waysOn(misses: readonly MissCause[]): string[] {
  const sentences = [
    ...misses.map(({ refusal }) => refusal && `An update cannot keep the answer: ${refusal}.`),
    ...misses.map(({ toUpdate }) => toUpdate),
    ...misses.map(
      ({ suggestion }) => suggestion && `If that value cannot change the answer, set ${suggestion}.`,
    ),
    ...misses.map(({ toRecord }) => toRecord),
  ];
  return [...new Set(sentences)].filter((sentence) => sentence !== undefined);
}

function causeView({ title, line, diff }: ChangeView, misses: readonly Missed[], otherDiffs = 0): CauseView {
  const requests = misses.map(({ entry: { id, scope, redactor }, request }) => {
    return { id, scope: redactor.text(scope), request };
  });
  return { title, line, diff, otherDiffs, requests, waysOn: waysOn(misses) };
}

/** The log's misses by what changed, the commonest first. */
export function missesIn(entries: readonly LogEntry[]): Misses {
  const misses = entries.flatMap((entry) => (entry.miss ? { ...entry.miss, entry } : []));
  const unknown = misses.filter(({ changes }) => changes.length === 0);
  return {
    causes: [
      ...groupByCause(misses).map((cause) => causeView(cause, cause.notes, cause.otherDiffs)),
      ...grouped(unknown, ({ request }) => request).map(([request, group]) =>
        causeView({ title: `nothing like this ${request} was recorded`, diff: [] }, group),
      ),
    ],
  };
}
