import { isUtf8 } from "node:buffer";
import { getMultipartBoundary, parseMultipart } from "@remix-run/multipart-parser";
import type { StoredPart, StoredRequest } from "../core/request.js";
import { isSecretParameter } from "../redaction/secrets.js";
import type { ItemParser, SharedJson } from "../support/item-parser.js";
import { canonicalJson, isObject, type JsonObject, tryParse } from "../support/json.js";
import { decodeText, parseJson } from "../support/json-text.js";
import { LIMITS } from "../support/limits.js";
import { sha256 } from "../support/sha256.js";
import { describeSyntaxError } from "../support/syntax-error.js";

export interface RawRequest {
  readonly provider: string;
  readonly method: string;
  /** The provider's own path, with its query. */
  readonly target: string;
  readonly upgrade?: StoredRequest["upgrade"];
  readonly contentType: string | undefined;
  readonly bytes: Buffer;
}

export interface ParsedRequest {
  /** As a cassette holds it, but not yet redacted. */
  readonly stored: StoredRequest;
  /** The body, if it is a JSON object. */
  readonly json: JsonObject | undefined;
  /** Why a body that claims to be JSON is not. It is then held as it came. */
  readonly problem: string | undefined;
  /** The body's bytes, in parts that other requests share. */
  readonly parts?: SharedJson["parts"];
}

export function isMultipart(contentType: string | undefined): boolean {
  return contentType !== undefined && /^multipart\/form-data/i.test(contentType);
}

export function parseRequest(raw: RawRequest, parser?: ItemParser): ParsedRequest {
  const stored = withoutBody(raw);
  if (raw.upgrade) stored.upgrade = raw.upgrade;
  if (raw.bytes.length === 0) return { stored, json: undefined, problem: undefined };
  if (isMultipart(raw.contentType))
    return { stored: { ...stored, ...formContent(raw) }, json: undefined, problem: undefined };
  const shared = parser?.parse(raw.bytes);
  if (shared && isObject(shared.value)) {
    stored.body = shared.value;
    return { stored, json: shared.value, problem: undefined, parts: shared.parts };
  }
  const asItCame = (problem?: string): ParsedRequest => ({
    stored: { ...stored, ...storeBytes(raw.bytes) },
    json: undefined,
    problem,
  });
  const claimsJson = /[/+]json\s*(?:;|$)/i.test(raw.contentType ?? "");
  const text = decodeText(raw.bytes);
  if (text.includes("\uFFFD") && !isUtf8(raw.bytes)) {
    return asItCame(claimsJson ? "The body is not valid JSON: it is not UTF-8." : undefined);
  }
  // curl -d sends JSON as a form, and providers take it.
  if (!claimsJson && !/^\s*[[{]/.test(text)) return asItCame();
  try {
    const { value, exact } = parseJson(text);
    stored.body = exact;
    return { stored, json: isObject(value) ? value : undefined, problem: undefined };
  } catch (error) {
    if (!claimsJson || (error instanceof SyntaxError && isJsonLines(text))) return asItCame();
    const verdict = error instanceof RangeError ? "is past a limit" : "is not valid JSON";
    return asItCame(`The body ${verdict}: ${describeSyntaxError(error, text)}.`);
  }
}

/** Batch and import endpoints take these, and clients label them as JSON. */
function isJsonLines(text: string): boolean {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return lines.length > 1 && lines.every((line) => tryParse(line) !== undefined);
}

function withoutBody({ provider, method, target }: RawRequest): StoredRequest {
  const queryAt = target.indexOf("?");
  if (queryAt === -1) return { provider, method, path: target };
  const values = new Map<string, string | string[]>();
  for (const [name, value] of new URLSearchParams(target.slice(queryAt))) {
    const earlier = values.get(name);
    values.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  const path = target.slice(0, queryAt);
  return values.size
    ? { provider, method, path, query: Object.fromEntries(values) }
    : { provider, method, path };
}

/** A form that cannot be read is held as it came, and left for the provider to judge. */
function formContent({
  bytes,
  contentType = "",
}: RawRequest): Pick<StoredRequest, "parts" | "text" | "base64"> {
  const boundary = getMultipartBoundary(contentType) ?? "";
  try {
    const parts = parseMultipart(bytes, { boundary, maxFileSize: bytes.length, maxParts: LIMITS.formParts });
    return {
      parts: Array.from(parts, ({ name = "", filename, content }): StoredPart => {
        return { name, ...(filename !== undefined && { filename }), ...storeBytes(Buffer.concat(content)) };
      }),
    };
  } catch {
    return storeBytes(bytes);
  }
}

function storeBytes(bytes: Buffer): { text: string } | { base64: string } {
  return isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString("base64") };
}

/** The path with its query, as it would be sent again. */
export function targetOf({ path, query = {} }: StoredRequest): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The request as it is hashed: keys never count, nor does the order of a form's fields. */
export function comparable(request: StoredRequest): StoredRequest {
  if (!request.query && !request.parts) return request;
  const query = Object.entries(request.query ?? {}).filter(([name]) => !isSecretParameter(name));
  return {
    ...request,
    query: query.length ? Object.fromEntries(query) : undefined,
    parts: request.parts?.toSorted(
      (one, other) => Number(one.name > other.name) - Number(one.name < other.name),
    ),
  };
}

export function hashOf(value: unknown): string {
  return sha256(canonicalJson(value)).slice(0, 16);
}

/** The same for two requests only if they match exactly. */
export function requestKey(request: StoredRequest): string {
  return hashOf(comparable(request));
}
