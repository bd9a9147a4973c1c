import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "../figures.js";

export interface Filtering<Item> {
  readonly textOf: (item: Item) => string;
  /** Each gives the values by which an item can be chosen. */
  readonly facets: Record<string, (item: Item) => string | readonly string[]>;
}

/** The items that pass, and the bar that sets what passes. */
export function useFilters<Item>(
  items: readonly Item[],
  { textOf, facets }: Filtering<Item>,
): [Item[], VNode] {
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState<Record<string, string>>({});
  const menus = useMemo(
    () =>
      Object.entries(facets).map(([name, valuesOf]) => {
        const values = new Set([...items.flatMap(valuesOf), chosen[name] ?? ""]);
        return { name, values: [...values].filter(Boolean).sort() };
      }),
    [items, chosen],
  );
  const passing = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = Object.entries(chosen).filter(([, value]) => value);
    return items.filter(
      (item) =>
        wanted.every(([name, value]) => [facets[name]?.(item)].flat().includes(value)) &&
        words.every((word) => textOf(item).toLowerCase().includes(word)),
    );
  }, [items, search, chosen]);
  const clear = (): void => {
    setSearch("");
    setChosen({});
  };

  const bar = (
    <search class="filters">
      <input
        type="search"
        aria-label="Filter"
        placeholder="Filter by prompt, model or path (press /)"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <div>
        {menus.map(
          ({ name, values }) =>
            values.length > 0 && (
              <select
                key={name}
                aria-label={name}
                class={chosen[name] ? "set" : undefined}
                value={chosen[name] ?? ""}
                onChange={(event) => setChosen({ ...chosen, [name]: event.currentTarget.value })}
              >
                <option value="">{name}</option>
                {values.map((value) => (
                  <option key={value} value={value}>
                    {value}
                  </option>
                ))}
              </select>
            ),
        )}
      </div>
      {passing.length < items.length && (
        <p>
          {count(passing.length)} of {count(items.length)} match.{" "}
          <button type="button" class="link" onClick={clear}>
            Clear filters
          </button>
        </p>
      )}
    </search>
  );
  return [passing, bar];
}
