import { useLayoutEffect, useReducer } from "preact/hooks";

const SECTIONS = ["requests", "misses", "cassettes"] as const;
export type Section = (typeof SECTIONS)[number];

/** All that the user has chosen. It lives in the URL, so that Back, a reload and a shared link keep it. */
export interface PageLocation {
  readonly section: Section;
  /** The row that is open. Unset, it is the first in the list. */
  readonly id: string | undefined;
  /** The filters, the view and the like. */
  readonly choices: Readonly<Record<string, string>>;
}

const listeners = new Set<() => void>();
const lastHrefs = new Map<Section, string>();

export function hrefOf(section: Section, id?: string, choices: PageLocation["choices"] = {}): string {
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value)).toString();
  return `#/${section}${id === undefined ? "" : `/${id}`}${query && `?${query}`}`;
}

/** Where the user last was in a section. */
export function lastHrefOf(section: Section): string {
  return lastHrefs.get(section) ?? hrefOf(section);
}

function currentPlace(): PageLocation {
  const [, section, id, query] = /^#\/(\w+)(?:\/([\w-]+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const choices = Object.fromEntries(new URLSearchParams(query));
  return { section: SECTIONS.find((name) => name === section) ?? "requests", id, choices };
}

/** An empty choice is dropped. A small step, such as a key press, leaves no trail in the history. */
export function go(change: Partial<Omit<PageLocation, "section">>, isSmallStep = false): void {
  const place = currentPlace();
  const href = hrefOf(place.section, { ...place, ...change }.id, { ...place.choices, ...change.choices });
  if (isSmallStep) location.replace(href);
  else location.assign(href);
  // The browser tells of it only later, and by then an input could have lost a key.
  for (const listener of listeners) listener();
}

export function usePlace(): PageLocation {
  const [, redraw] = useReducer<number, void>((draws) => draws + 1, 0);
  useLayoutEffect(() => {
    const listener = (): void => redraw();
    listeners.add(listener);
    addEventListener("hashchange", listener);
    return () => {
      listeners.delete(listener);
      removeEventListener("hashchange", listener);
    };
  }, []);
  const place = currentPlace();
  lastHrefs.set(place.section, hrefOf(place.section, place.id, place.choices));
  return place;
}
