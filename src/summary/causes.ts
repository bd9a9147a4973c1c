import type { DescribedChange } from "../changes/description.js";
import { Groups } from "../support/groups.js";

/** One change, with its commonest diff, and all the requests that it affects. */
export interface Cause<Note> extends DescribedChange {
  readonly notes: readonly Note[];
  /** How many other diffs there are among them. */
  readonly otherDiffs: number;
}

/** The commonest first. Workers finish in any order, so the rest is by name. */
export function grouped<Item>(items: readonly Item[], keyOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Groups<string, Item>();
  for (const item of items) groups.add(keyOf(item), item);
  return Array.from(groups, ([key, group]): [string, Item[]] => [key, [...group]]).sort(
    ([one, first], [other, second]) => second.length - first.length || (one < other ? -1 : 1),
  );
}

/** A note is under each of its changes. A change that `standsAlone` is grouped only with the very same. */
export function groupByCause<Note extends { readonly changes: readonly DescribedChange[] }>(
  notes: readonly Note[],
  standsAlone: (change: DescribedChange) => boolean = () => false,
): Cause<Note>[] {
  const all = notes.flatMap((note) => note.changes.map((change) => ({ note, change })));
  const groups = grouped(all, ({ change }) =>
    [change.title, ...(standsAlone(change) ? change.diff : [])].join("\n"),
  );
  return groups.map(([, group]) => {
    const diffs = grouped(group, ({ change }) => change.diff.join("\n"));
    const [{ change }] = diffs.flatMap(([, alike]) => alike) as [(typeof all)[number]];
    return {
      ...change,
      line: group.every((one) => one.change.line === change.line) ? change.line : undefined,
      notes: [...new Set(group.map(({ note }) => note))],
      otherDiffs: diffs.length - 1,
    };
  });
}
