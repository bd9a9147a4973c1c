import { unescape as unescapeName } from "node:querystring";
import type { StoredPart, StoredRequest } from "../core/request.js";
import type { Operation } from "../protocols/operation.js";
import { isSecretParameter } from "../redaction/secrets.js";
import type { JsonObject } from "../support/json.js";
import { withoutRandomName } from "../surroundings/folders.js";

/** A request with one spelling for its path, its query and a form, and without its key. */
export interface Comparable {
  readonly provider: string;
  readonly method: string;
  /** Without `action`. */
  readonly path: string;
  /** The end of a path that asks for a stream or not, in a format that says it there. */
  readonly action: string | undefined;
  readonly format: string | undefined;
  readonly upgrade: string | undefined;
  readonly query: JsonObject;
  readonly headers: JsonObject;
  /** Set if `body` holds the fields of a form. */
  readonly encoding: "urlencoded" | "multipart" | undefined;
  readonly body: unknown;
  readonly text: string | undefined;
  /** As Latin-1, since a placeholder may stand among them. */
  readonly bytes: string | undefined;
}

/** A pattern that spanned the whole text would overflow the stack on megabytes of it. */
const isUrlEncoded = (text: string): boolean => /^[^\s=&]{1,1000}=/.test(text) && !/\s/.test(text);
const latin1 = (base64: string | undefined): string | undefined =>
  base64 && Buffer.from(base64, "base64").toString("latin1");

/** The order of a form's fields does not count. That of one field's values does. */
function fieldsOf(entries: readonly (readonly [string, unknown])[]): JsonObject {
  const lists = new Map<string, unknown[]>();
  for (const [name, value] of entries) {
    if (!lists.has(name)) lists.set(name, []);
    lists.get(name)?.push(value);
  }
  return Object.fromEntries(
    Array.from(lists, ([name, values]) => {
      const bare = name.replace(/\[\]$/, "");
      if (bare !== name && !lists.has(bare)) return [bare, values];
      return [name, values.length === 1 ? values[0] : values];
    }),
  );
}

function partField({ name, filename, text, base64 }: StoredPart): [string, unknown] {
  return [
    name,
    filename === undefined && text !== undefined
      ? text
      : { filename: filename && withoutRandomName(filename), text, bytes: latin1(base64) },
  ];
}

/** A value stays as it was sent, which is how a placeholder's check was made. */
function formField(pair: string): [string, unknown] {
  const [name = "", ...value] = pair.split("=");
  return [unescapeName(name), value.length > 0 ? value.join("=") : null];
}

export function comparableOf(
  request: StoredRequest,
  { action, codec, format, style }: Operation,
): Comparable {
  const { provider, method, path, upgrade, query, headers = {}, body, text, base64, parts } = request;
  // Media of one format differ in what they do, as a translation does from a transcription.
  const suffix =
    format && !codec?.isMedia && action?.suffix && path.endsWith(action.suffix) ? action.suffix : undefined;
  const counts = ([name]: [string, unknown]): boolean =>
    !isSecretParameter(name) && !style.uncountedParameters?.includes(name);
  const isForm = text !== undefined && isUrlEncoded(text);
  const fields = parts?.map(partField) ?? (isForm ? text.split("&").map(formField) : undefined);
  return {
    provider,
    method,
    // Clients differ in whether they escape the colon in a model's name.
    path: path.slice(0, suffix ? -suffix.length : undefined).replace(/%3A/gi, ":"),
    action: suffix,
    format: suffix && format,
    upgrade,
    query: query ? Object.fromEntries(Object.entries(query).filter(counts)) : {},
    headers,
    encoding: fields && (parts ? "multipart" : "urlencoded"),
    body: fields ? fieldsOf(fields) : body,
    text: isForm ? undefined : text,
    bytes: latin1(base64),
  };
}
