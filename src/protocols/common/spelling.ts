// The parts that normal forms are made of. Each gives back the very value that it got, unless it has to change.
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../../support/json.js";

export type Respell = (value: unknown) => unknown;

export interface Spelling {
  /** The values that mean the same as leaving a field out. So does `null`. */
  readonly defaults?: JsonObject;
  /** Only fields that are named here are looked into: a tool's schema and its arguments are the user's own. */
  readonly fields?: Readonly<Record<string, Respell>>;
}

const LONG_LIST = 16;

const isDefault = (value: unknown, usual: unknown): boolean =>
  value === usual || (typeof usual === "object" && isDeepStrictEqual(value, usual));

/** Respells an object. A field that becomes `undefined` is left out. */
export function objectOf({ defaults = {}, fields = {} }: Spelling): <Value>(value: Value) => Value {
  const usual = new Map(Object.entries(defaults));
  const inner = new Map(Object.entries(fields));
  return (value) => {
    if (!isObject(value)) return value;
    let copy: JsonObject | undefined;
    for (const name in value) {
      const respell = inner.get(name);
      const field = respell ? respell(value[name]) : value[name];
      const isLeftOut = field === null || isDefault(field, usual.get(name)) || field === undefined;
      if (!isLeftOut && field === value[name]) continue;
      copy ??= { ...value };
      if (isLeftOut) delete copy[name];
      else copy[name] = field;
    }
    return (copy ?? value) as typeof value;
  };
}

/** The turns of a long conversation hold the very same messages, so each of those is respelled once. */
export function eachOf(respell: Respell): Respell {
  const known = new WeakMap<object, unknown>();
  const once: Respell = (item) => {
    if (!isObject(item)) return respell(item);
    if (!known.has(item)) known.set(item, respell(item));
    return known.get(item);
  };
  return (value) => {
    if (!Array.isArray(value)) return value;
    const items = value.map((item) => (value.length > LONG_LIST ? once : respell)(item));
    return items.every((item, index) => item === value[index]) ? value : items;
  };
}

/** Content is a text, or a list of parts. One part of these types, with nothing but its text, is that text. */
export function contentOf(part: Respell, ...textTypes: string[]): Respell {
  const parts = eachOf(part);
  return (value) => {
    const list = parts(value);
    const [only] = Array.isArray(list) && list.length === 1 ? list : [];
    const isText = isObject(only) && textTypes.includes(only.type as string) && typeof only.text === "string";
    return isText && Object.keys(only).length === 2 ? only.text : list;
  };
}

export const withoutNulls = objectOf({});

/** For a field that takes one value or a list of them. */
export const asList: Respell = (value) => (value === null || Array.isArray(value) ? value : [value]);
