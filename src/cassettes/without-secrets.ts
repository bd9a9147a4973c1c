import { framingOf } from "../framing/index.js";
import type { Operation } from "../protocols/operation.js";
import type { Resolved } from "../providers/registry.js";
import { redactCookies } from "../redaction/cookies.js";
import type { Redactor } from "../redaction/redactor.js";
import { isSecretHeader, type Secret, secretsInHeaders } from "../redaction/secrets.js";
import { looksSecret } from "../redaction/values.js";
import { formatPath, type JsonObject } from "../support/json.js";
import { chainsOf, stepsOf } from "./chains.js";
import { isSameValue } from "./request-hash.js";
import type { Take } from "./schema.js";
import { redactedSession } from "./socket.js";
import { frameBytes, redactPieces, storedContent } from "./take.js";
import type { Turn, TurnContent } from "./turn.js";

/** What is to be redacted in a turn. */
export interface Leak {
  readonly turn: Turn;
  readonly secrets: readonly Secret[];
  /** What stood there is never named. */
  readonly places: readonly string[];
}

function redactedFrames(operation: Operation, take: Take, redactor: Redactor): Take["frames"] {
  const isHold = ([, content]: Take["frames"][number]): boolean =>
    typeof content !== "string" && "waitFor" in content;
  const pieces = take.frames
    .filter((frame) => !isHold(frame))
    .map((frame) => ({ at: frame[0], bytes: frameBytes(frame) }));
  const redacted = redactPieces(take, pieces, redactor, framingOf(take, operation.framing));
  if (redacted === pieces) return take.frames;
  const left = redacted.values();
  return take.frames.flatMap((frame): Take["frames"] => {
    const piece = isHold(frame) ? undefined : left.next().value;
    if (piece) return [[piece.at, storedContent(piece.bytes)]];
    return isHold(frame) ? [frame] : [];
  });
}

function redactedTake(operation: Operation, take: Take, base: Redactor): Take {
  const redactor = base.forResponse(take);
  const headers = Object.entries(take.headers).flatMap(([name, value]) => {
    const lowerName = name.toLowerCase();
    if (lowerName === "set-cookie") {
      const cookies = redactCookies([value].flat(), redactor);
      return [[name, typeof value === "string" ? (cookies[0] as string) : cookies] as const];
    }
    if (!isSecretHeader(lowerName)) return Object.entries(redactor.headers({ [name]: value }));
    const holdsSecret = secretsInHeaders({ [lowerName]: value }).some((secret) => looksSecret(secret.value));
    return holdsSecret ? [] : [[name, value] as const];
  });
  return {
    ...take,
    headers: Object.fromEntries(headers),
    ...(take.socket && { socket: redactedSession(take.socket, redactor) }),
    frames: redactedFrames(operation, take, redactor),
  };
}

/** Of a list of frames or messages, only the first that differs is named. */
function differences(one: unknown, other: unknown, path: (string | number)[]): string[] {
  if (one === other) return [];
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return [formatPath(path)];
  const entries = Object.entries(one);
  if (path[0] === "request" && entries.some(([name]) => !Object.hasOwn(other, name)))
    return [`the name of a field in ${formatPath(path)}`];
  const isStream = path[0] === "takes" && ["frames", "messages"].includes(path.at(-1) as string);
  const places: string[] = [];
  for (const [name, item] of entries) {
    const place = [...path, Array.isArray(one) ? Number(name) : name];
    const below = differences(item, (other as Record<string, unknown>)[name], place);
    if (isStream && below.length > 0) return [formatPath(place)];
    for (const found of below) places.push(found);
  }
  return places;
}

function redacted(original: Resolved<TurnContent>, redactor: Redactor): TurnContent {
  const { note, request, operation, takes } = original;
  return {
    ...original,
    ...(note && { note: redactor.text(note) }),
    request: redactor.request(request),
    takes: takes.map((take) => redactedTake(operation, take, redactor)),
  };
}

/** The turn as the recorder would have stored it. */
export function withoutSecrets(turn: Turn, base: Redactor): Leak & { readonly content: TurnContent } {
  const original = turn.content();
  const { request, operation, takes } = original;
  const { result: content, found } = base
    .forRequest(request, {}, operation)
    .throughout((redactor) => redacted(original, redactor));
  // A stand-in such as `?key=test` also gets a placeholder, but it is no secret.
  const hasSecretInQuery = found.some(({ value }) => JSON.stringify(request.query ?? {}).includes(value));
  const places = differences(original, content, []).filter(
    (place) => hasSecretInQuery || !place.startsWith("request.query"),
  );
  const inHeaders = takes
    .flatMap(({ headers }) => secretsInHeaders(headers))
    .filter(({ value }) => looksSecret(value));
  return { turn, content, secrets: [...found, ...inHeaders], places };
}

/** Only what a body does not share with another. A list keeps its indexes, and has holes. */
function notShared(body: JsonObject, other: JsonObject): JsonObject {
  const fields = Object.entries(body).flatMap(([name, value]) => {
    const known = other[name];
    if (!Array.isArray(value) || !Array.isArray(known))
      return isSameValue(value, known) ? [] : [[name, value]];
    const items: unknown[] = [];
    value.forEach((item, index) => {
      if (!isSameValue(item, known[index])) items[index] = item;
    });
    return [[name, items]];
  });
  return Object.fromEntries(fields);
}

/**
 * The turns of one conversation, the longest first. One search goes through them all, and through what they share
 * only once. It knows more than an earlier turn could, so each turn in which it finds something is then judged alone.
 */
function leaksInChain(chain: readonly Turn[], base: Redactor): Leak[] {
  const longest = chain[0] as Turn;
  if (chain.length === 1) return [withoutSecrets(longest, base)];
  const parts = chain.map((turn) => {
    const { request } = turn;
    const body =
      turn === longest
        ? request.body
        : notShared(request.body as JsonObject, longest.request.body as JsonObject);
    return { ...turn.content(), request: { ...request, body } };
  });
  const { result: suspected } = base
    .forRequest(longest.request, {}, longest.operation)
    .throughout((redactor) => parts.map((part) => new Set(differences(part, redacted(part, redactor), []))));
  return chain.flatMap((turn, index) => {
    const own = suspected[index] as Set<string>;
    if (own.size === 0) return [];
    const { secrets, places } = withoutSecrets(turn, base);
    return { turn, secrets, places: places.filter((place) => turn === longest || own.has(place)) };
  });
}

/** The turns that hold something to redact. What a conversation repeats is named in its longest turn. */
export function leaksIn(turns: readonly Turn[], redactor: Redactor): Leak[] {
  return chainsOf(stepsOf(turns))
    .flatMap((chain) =>
      leaksInChain(
        chain.map(({ turn }) => turn),
        redactor,
      ),
    )
    .filter(({ places, secrets }) => places.length + secrets.length > 0);
}
