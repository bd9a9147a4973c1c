import type { Take } from "../../cassettes/schema.js";
import type { Operation } from "../../protocols/operation.js";
import { breachesOf } from "../check/contract.js";
import { type Field, Structure } from "./structure.js";

export interface Drift {
  readonly kind: "status" | "event" | "order" | "field" | "ending";
  readonly message: string;
}

type Fields = ReadonlyMap<string, Field>;

const listed = (items: Iterable<string>): string => [...items].sort().join(" or ") || "none";

/** Only the outermost, and none below a null or an empty list, where nothing can be known. */
function pathsOnlyIn(one: Fields, other: Fields): string[] {
  return [...one]
    .filter(([path, { parent = "" }]) => !other.has(path) && other.get(parent)?.isOpened)
    .map(([path]) => path);
}

function fieldChanges(type: string, before: Fields, after: Fields): Drift[] {
  const retyped = [...before].flatMap(([path, { types }]) => {
    const now = after.get(path)?.types;
    if (!now?.size || types.size === 0 || listed(types) === listed(now)) return [];
    return [`${path || "the data"} was ${listed(types)}, and is now ${listed(now)}`];
  });
  return [
    ...pathsOnlyIn(before, after).map((path) => `${path} is gone`),
    ...pathsOnlyIn(after, before).map((path) => `${path} is new`),
    ...retyped,
  ].map((message) => ({ kind: "field", message: `in ${type}, ${message}` }));
}

function eventChanges({ events: before }: Structure, { events: after }: Structure): Drift[] {
  const changes: Drift[] = [];
  for (const type of before.keys())
    if (!after.has(type)) changes.push({ kind: "event", message: `${type} is no longer sent` });
  for (const type of after.keys())
    if (!before.has(type)) changes.push({ kind: "event", message: `${type} is new` });
  const oldOrder = [...before.keys()].filter((type) => after.has(type));
  const newOrder = [...after.keys()].filter((type) => before.has(type));
  const moved = oldOrder.findIndex((type, index) => type !== newOrder[index]);
  if (moved !== -1)
    changes.push({ kind: "order", message: `${newOrder[moved]} now comes before ${oldOrder[moved]}` });
  return changes.concat(
    oldOrder.flatMap((type) => fieldChanges(type, before.get(type) as Fields, after.get(type) as Fields)),
  );
}

/** How the structure of a live answer differs from a recorded one. */
export function changesBetween(operation: Operation, recorded: Take, live: Take): Drift[] {
  if (recorded.status !== live.status)
    return [{ kind: "status", message: `was ${recorded.status}, and is now ${live.status}` }];
  const before = new Structure(operation, recorded);
  const after = new Structure(operation, live);
  if (before.mediaType !== after.mediaType)
    return [
      { kind: "field", message: `content-type was ${before.mediaType}, and is now ${after.mediaType}` },
    ];
  const changes = eventChanges(before, after);
  const [oldFinish, newFinish] = [listed(before.finishes), listed(after.finishes)];
  if (oldFinish !== newFinish)
    changes.push({ kind: "ending", message: `the finish was ${oldFinish}, and is now ${newFinish}` });
  const known = breachesOf(operation, recorded);
  for (const message of breachesOf(operation, live))
    if (!known.includes(message)) changes.push({ kind: /order/.test(message) ? "order" : "ending", message });
  return changes;
}
