import type { Feed } from "../inspection/views.js";
import { get } from "./api.js";
import { type Polled, usePolled } from "./polling.js";

const EVERY_MS = 300;

/** Folds what has changed into what is known. The rows come out newest first. */
async function advance(known: Feed | undefined): Promise<Feed> {
  const change = await get<Feed>("feed", { since: known?.cursor ?? "" });
  if (known?.cursor === change.cursor && `${known.held}` === `${change.held}`) return known;
  const byId = new Map([...(known?.rows ?? []), ...change.rows].map((row) => [row.id, row]));
  const ids = change.held.flatMap(([from, to]) =>
    Array.from({ length: to - from + 1 }, (_, at) => from + at),
  );
  return { ...change, rows: ids.reverse().flatMap((id) => byId.get(id) ?? []) };
}

export function useFeed(): Polled<Feed> {
  return usePolled("feed", EVERY_MS, advance);
}

/** A request's id in the page's URL. Numbers begin again with each run of the server, so it names the run. */
export function placeIdOf({ run }: Feed, id: number | string): string {
  return `${id}-${run}`;
}
