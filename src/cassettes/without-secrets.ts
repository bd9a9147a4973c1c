import { formatPath } from "../core/json.js";
import { framingOf } from "../framing/index.js";
import type { Operation } from "../protocols/operation.js";
import type { Resolved } from "../providers/registry.js";
import { redactCookies } from "../redaction/cookies.js";
import type { Redactor } from "../redaction/redactor.js";
import { isSecretHeader, type Secret, secretsInHeaders } from "../redaction/secrets.js";
import { looksSecret } from "../redaction/values.js";
import type { Take } from "./schema.js";
import { redactedSession } from "./socket.js";
import { frameBytes, redactPieces, storedContent } from "./take.js";
import type { TurnContent } from "./turn.js";

export interface Cleaned {
  readonly cassette: TurnContent;
  readonly secrets: readonly Secret[];
  /** Where it differs from the original. What stood there is never named. */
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

/** The cassette as the recorder would have stored it. */
export function withoutSecrets(original: Resolved<TurnContent>, base: Redactor): Cleaned {
  const { note, request, operation, takes } = original;
  const { result: cassette, found } = base.forRequest(request, {}, operation).throughout((redactor) => ({
    ...original,
    ...(note && { note: redactor.text(note) }),
    request: redactor.request(request),
    takes: takes.map((take) => redactedTake(operation, take, redactor)),
  }));
  // A stand-in such as `?key=test` also gets a placeholder, but it is no secret.
  const hasSecretInQuery = found.some(({ value }) => JSON.stringify(request.query ?? {}).includes(value));
  const places = differences(original, cassette, []).filter(
    (place) => hasSecretInQuery || !place.startsWith("request.query"),
  );
  const inHeaders = takes
    .flatMap(({ headers }) => secretsInHeaders(headers))
    .filter(({ value }) => looksSecret(value));
  return { cassette, secrets: [...found, ...inHeaders], places };
}
