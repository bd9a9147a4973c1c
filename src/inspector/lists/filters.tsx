import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SearchResult } from "../../inspection/views.js";
import { get } from "../api.js";
import { count } from "../figures.js";
import { go, usePlace } from "../place.js";
import { useLoaded } from "../polling.js";

/** Each gives the values by which an item can be chosen. */
export type Facets<Item> = Record<string, (item: Item) => string | readonly string[]>;

/** The ids that hold the words, which only the server can tell: a row has just the start of each text. */
function useSearch(revision: string): ReadonlySet<string> | undefined {
  const { section, choices } = usePlace();
  const q = choices.q?.trim();
  const { value } = useLoaded(q && `${q} ${revision}`, async () => ({
    ids: q ? new Set((await get<SearchResult>(`search/${section}`, { q })).ids) : undefined,
  }));
  return q ? value?.ids : undefined;
}

/** The items that pass, and the bar that sets what passes. `revision` changes when the items do. */
export function useFilters<Item extends { readonly id: string | number }>(
  items: readonly Item[],
  facets: Facets<Item>,
  revision: string,
): [Item[], VNode] {
  const { choices } = usePlace();
  const found = useSearch(revision);
  const menus = useMemo(
    () =>
      Object.entries(facets).map(([name, valuesOf]) => ({ name, values: new Set(items.flatMap(valuesOf)) })),
    [items],
  );
  const wanted = Object.entries(choices).filter(([name]) => Object.hasOwn(facets, name));
  const passing = useMemo(
    () =>
      items.filter(
        (item) =>
          found?.has(String(item.id)) !== false &&
          wanted.every(([name, value]) => [facets[name]?.(item)].flat().includes(value)),
      ),
    [items, found, JSON.stringify(wanted)],
  );
  const clear = (): void =>
    go({ choices: Object.fromEntries(["q", ...Object.keys(facets)].map((name) => [name, ""])) });

  const bar = (
    <search class="filters">
      <input
        type="search"
        dir="auto"
        aria-label="Filter"
        placeholder="Search messages, answers, tools, status (press /)"
        maxLength={500}
        value={choices.q ?? ""}
        onInput={(event) => go({ choices: { q: event.currentTarget.value } }, choices.q !== undefined)}
      />
      <div>
        {menus.map(({ name, values }) => {
          const chosen = choices[name] ?? "";
          const options = [...new Set([...values, chosen])].filter(Boolean).sort();
          return (
            options.length > 0 && (
              <select
                key={name}
                aria-label={name}
                class={chosen ? "set" : undefined}
                value={chosen}
                onChange={(event) => go({ choices: { [name]: event.currentTarget.value } })}
              >
                <option value="">{name}</option>
                {options.map((value) => (
                  <option key={value} value={value}>
                    {value}
                  </option>
                ))}
              </select>
            )
          );
        })}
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
