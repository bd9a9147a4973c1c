import type { StoredRequest } from "../core/request.js";
import { canonicalJson, isObject } from "../support/json.js";
import { hashOf } from "./request.js";

/** The turns of a conversation share their messages, so each is hashed once, and not once for each later turn. */
const hashes = new WeakMap<object, string>();

function hashOfItem(item: unknown): string {
  if (typeof item !== "object" || item === null) return canonicalJson(item);
  if (!hashes.has(item)) hashes.set(item, hashOf(item));
  return hashes.get(item) as string;
}

/** Whether two JSON values are equal, whatever the order of their fields. */
export function isSameValue(one: unknown, other: unknown): boolean {
  if (one === other || typeof one !== "object" || typeof other !== "object") return one === other;
  if (!Array.isArray(one) || !Array.isArray(other)) return hashOfItem(one) === hashOfItem(other);
  return one.length === other.length && one.every((item, index) => isSameValue(item, other[index]));
}

/** Names a stored request. Takes keep it, so it must stay the same in every release. */
export function requestHash(request: StoredRequest): string {
  const { body } = request;
  const fields = Object.entries(isObject(body) ? body : {}).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map(hashOfItem) : hashOfItem(value),
  ]);
  return hashOf({ ...request, body: isObject(body) ? Object.fromEntries(fields) : body });
}
