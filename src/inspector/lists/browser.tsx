import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Row } from "../../inspection/views.js";
import { counted } from "../figures.js";
import { VirtualList } from "../parts/virtual-list.js";
import { go, usePlace } from "../place.js";
import { type Facets, useFilters } from "./filters.js";
import { ListRow, ROW_HEIGHT } from "./list-row.js";

type Listed = Row & { readonly id: string | number };

interface Props<Item> {
  /** "Request" or "Cassette". */
  readonly noun: string;
  readonly rows: readonly Item[];
  /** Changes when the rows do. */
  readonly revision: string;
  readonly facets: Facets<Item>;
  /** The row that the place names, or `null` if it names something else. Unset, the first is shown. */
  readonly chosen: Item | null | undefined;
  readonly placeIdOf: (row: Item) => string;
  /** `turn` says where it stands in its conversation. */
  readonly factsOf: (row: Item, turn: string) => readonly (string | undefined)[];
  readonly footer: (shown: Item | undefined) => ComponentChildren;
  readonly children: (shown: Item | undefined) => ComponentChildren;
}

/** `opens` is the row that a click shows, where that is another. */
type Opening<Item> = Item & { readonly opens?: Item };

/**
 * A row for each conversation with a passing request: its last, under its first prompt, with the marks of all.
 * Where a filter passes only some of its requests, it opens at one of those.
 */
function conversationsIn<Item extends Listed>(
  all: readonly Item[],
  passing: readonly Item[],
): Opening<Item>[] {
  const wanted = Map.groupBy(passing, ({ conversation }) => conversation);
  const groups = Map.groupBy(all, ({ conversation }) => conversation);
  return all
    .filter(({ isLast, conversation }) => isLast && wanted.has(conversation))
    .map((last) => {
      const [group = [], found = []] = [groups.get(last.conversation), wanted.get(last.conversation)];
      const { prompt } = group.find(({ id }) => String(id) === last.conversation) ?? last;
      const earlier = group.flatMap(({ marks, isRetry }) => (isRetry ? ["retry", ...marks] : marks));
      return {
        ...last,
        prompt,
        marks: [...earlier.filter((mark) => mark !== "completed"), ...last.marks],
        opens: found.length < group.length ? found.toSorted((one, other) => one.turn - other.turn)[0] : last,
      };
    });
}

function turnFact({ turn, isLast, isRetry }: Row, isGrouped: boolean): string {
  if (isGrouped) return counted(turn, "turn");
  return turn > 1 || !isLast || isRetry ? `turn ${turn}${isRetry ? ", retry" : ""}` : "";
}

/** A list with its filters, and beside it the row that is open. */
export function Browser<Item extends Listed>(props: Props<Item>): VNode {
  const { noun, rows: all, chosen, placeIdOf, factsOf } = props;
  const isGrouped = Boolean(usePlace().choices.group);
  const [passing, filters] = useFilters(all, props.facets, props.revision);
  const rows = useMemo(
    (): Opening<Item>[] => (isGrouped ? conversationsIn(all, passing) : passing),
    [passing, isGrouped],
  );
  const shown = chosen === null ? undefined : (chosen ?? rows[0]?.opens ?? rows[0]);
  const exact = rows.findIndex(({ id }) => id === shown?.id);
  const selected =
    exact === -1 && isGrouped
      ? rows.findIndex(({ conversation }) => conversation === shown?.conversation)
      : exact;
  return (
    <main class="split">
      <section class="list" aria-label={`${noun} list`}>
        <div class="modes">
          <button type="button" aria-pressed={!isGrouped} onClick={() => go({ choices: { group: "" } })}>
            Each {noun.toLowerCase()}
          </button>
          <button
            type="button"
            aria-pressed={isGrouped}
            onClick={() => go({ choices: { group: "conversation" } })}
          >
            Conversations
          </button>
        </div>
        {filters}
        <VirtualList
          label={`${noun}s`}
          items={rows}
          rowHeight={ROW_HEIGHT}
          selected={selected}
          isMain
          keyOf={(row) => row.id}
          onSelect={(row, _index, isByKey) =>
            go({ id: placeIdOf(row.opens ?? row), choices: { take: "" } }, isByKey)
          }
        >
          {(row) => <ListRow row={row} facts={factsOf(row, turnFact(row, isGrouped))} />}
        </VirtualList>
        <footer>{props.footer(shown)}</footer>
      </section>
      {props.children(shown) || <p class="empty">No {noun.toLowerCase()} matches.</p>}
    </main>
  );
}
