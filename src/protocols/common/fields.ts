import { isObject, type JsonObject } from "../../support/json.js";
import { lazy } from "../../support/lazy.js";
import type { Policy } from "../admission.js";

/**
 * The fields of a request's objects, as space-separated names. A key is an object's path with no indexes, and
 * may end in `:` and its `type`. A name that starts with `!` belongs to another format, and is always refused.
 * An object whose names all do has fields that are not listed.
 */
export type FieldTable = Readonly<Record<string, string>>;

interface Fields {
  readonly known: ReadonlySet<string>;
  readonly foreign: ReadonlySet<string>;
}

function fieldsOf(names: string): Fields {
  const all = names.trim().split(/\s+/);
  return {
    known: new Set(all.filter((name) => !name.startsWith("!"))),
    foreign: new Set(all.filter((name) => name.startsWith("!")).map((name) => name.slice(1))),
  };
}

/** Returns a function that gives the path of the first field that the provider refuses. */
export function fieldFinder(
  table: FieldTable,
): (request: JsonObject, provider: Policy) => (string | number)[] | undefined {
  const parsed = lazy(() => new Map(Object.entries(table).map(([path, names]) => [path, fieldsOf(names)])));
  // For each path, its fields that hold a listed object, each with its own path.
  const children = lazy(() => {
    const found = new Map<string, Map<string, string>>();
    for (const key of Object.keys(table).filter(Boolean)) {
      const path = key.replace(/:.*/, "");
      const [, parent = "", name = ""] = /^(?:(.*)\.)?(.*)$/.exec(path) ?? [];
      found.set(parent, (found.get(parent) ?? new Map()).set(name, path));
    }
    return found;
  });

  function find(value: unknown, path: string, anyField: boolean): (string | number)[] | undefined {
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        const found = find(value[index], path, anyField);
        if (found) return [index, ...found];
      }
    }
    if (!isObject(value)) return undefined;
    const fields =
      parsed().get(path) ??
      (typeof value.type === "string" ? parsed().get(`${path}:${value.type}`) : undefined);
    const inner = children().get(path);
    for (const name in value) {
      const isUnknown = !anyField && fields && fields.known.size > 0 && !fields.known.has(name);
      if (isUnknown || (fields?.foreign.has(name) && value[name] != null)) return [name.slice(0, 100)];
      const childPath = inner?.get(name);
      const found = childPath && find(value[name], childPath, anyField);
      if (found) return [name, ...found];
    }
    return undefined;
  }
  return (request, { anyField, providerChecks }) =>
    providerChecks || !anyField ? find(request, "", anyField) : undefined;
}
