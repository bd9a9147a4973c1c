import type { StoredRequest } from "../../../core/request.js";
import type { JsonObject } from "../../../support/json.js";
import { refuse } from "../validation.js";

export interface Page extends JsonObject {
  readonly last_id: unknown;
  readonly has_more: boolean;
}

const DEFAULT_LIMIT = 20;

export function wholePage(data: readonly JsonObject[], has_more = false): Page {
  return { data, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null, has_more };
}

/** The part of a list that a query asks for, by the cursors that OpenAI and Anthropic use. */
export function pageOf(
  newestFirst: readonly JsonObject[],
  { query = {} }: StoredRequest,
  defaultLimit = DEFAULT_LIMIT,
): Page {
  const limit = Number(query.limit ?? defaultLimit);
  if (!Number.isInteger(limit) || limit < 1) refuse("limit", "expected an integer of 1 or more");
  const items = query.order === "asc" ? newestFirst.toReversed() : newestFirst;
  const cursor = query.after ?? query.after_id ?? query.page ?? query.before_id;
  const at = items.findIndex(({ id }) => id === cursor);
  if (query.before_id && at !== -1) return wholePage(items.slice(Math.max(0, at - limit), at), at > limit);
  // A client that deletes as it lists sends the id of something that is gone, and all before it is gone too.
  return wholePage(items.slice(at + 1, at + 1 + limit), items.length > at + 1 + limit);
}
