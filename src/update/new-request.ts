import { isSameValue } from "../cassettes/request-hash.js";
import type { Turn } from "../cassettes/turn.js";
import type { Contrast } from "../changes/contrast.js";
import { openingLength } from "../changes/fields.js";
import type { StoredRequest } from "../core/request.js";
import { isObject, type JsonObject } from "../support/json.js";
import { FOLDER_KINDS } from "../surroundings/folders.js";
import { type RecordedIn, recordedInFor, type Surroundings } from "../surroundings/surroundings.js";

/** The old answer speaks of the old day and folders, so those stay. The new words may name more. */
export function surroundingsFor(request: StoredRequest, old: RecordedIn, here: Surroundings): RecordedIn {
  const fresh = recordedInFor(request, here);
  const folders = FOLDER_KINDS.map((kind) => [kind, [...(old[kind] ?? []), ...(fresh[kind] ?? [])]] as const);
  const day = old.day ?? fresh.day;
  return { ...(day && { day }), ...Object.fromEntries(folders.filter(([, paths]) => paths.length > 0)) };
}

/**
 * The request to store: the sent one as it would have been sent where the answer was recorded. Wherever the recorded
 * spelling still `matches`, it stays, so that the diff shows only what counts.
 */
export function requestToStore(
  { turn, before, unmatched: { gist }, variables }: Contrast<Turn>,
  sent: StoredRequest,
  matches: (request: StoredRequest) => boolean,
): StoredRequest {
  let request = variables.asRecorded(sent);
  const [old, own] = [turn.request.body, request.body];
  if (!isObject(old) || !isObject(own) || before.operation.format !== gist.operation.format) return request;
  const tryWith = (name: string, value: unknown): boolean => {
    const { [name]: now, ...others } = request.body as JsonObject;
    if (isSameValue(now, value)) return true;
    const body = value === undefined ? others : { ...(request.body as JsonObject), [name]: value };
    const isKept = matches({ ...request, body });
    if (isKept) request = { ...request, body };
    return isKept;
  };
  const listName = gist.operation.codec?.conversation.messages;
  for (const name of new Set([...Object.keys(old), ...Object.keys(own)])) {
    const [recorded, now] = [old[name], own[name]];
    const isList = name === listName && Array.isArray(recorded) && Array.isArray(now);
    if (isList && before.system !== gist.system)
      tryWith(name, [...now.slice(0, openingLength(gist)), ...recorded.slice(openingLength(before))]);
    else tryWith(name, recorded);
  }
  return request;
}
