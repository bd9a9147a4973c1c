import type { IncomingHttpHeaders } from "node:http";
import type { PlaceholderKind } from "../core/placeholder.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import { isObject, mapStrings } from "../support/json.js";
import { digitsOf } from "../support/json-number.js";
import { isJoined, replaceAcross } from "./deltas.js";
import { labelOf } from "./names.js";
import { isSecretHeader } from "./secrets.js";
import { FIELD_NAME, type Replacement } from "./segments.js";
import { isExample } from "./values.js";

/** How one string is redacted. This file knows where a request's strings are, and what names they go by. */
export interface Strings {
  text(text: string, field?: string): string;
  bytes(bytes: Buffer): Buffer;
  /** The placeholder for a JSON number, if it is a secret. */
  number(digits: string, field: string): string | undefined;
  /** A placeholder for all of a text that is not searched, such as a query's `key`. */
  whole(text: string, kind: PlaceholderKind, parameter?: string): string;
}

export function redactValue(value: unknown, strings: Pick<Strings, "text" | "number">, field = ""): unknown {
  const names = new Map<string, string>();
  const redactName = (name: string): string => {
    if (!names.has(name)) names.set(name, strings.text(name, FIELD_NAME));
    return names.get(name) as string;
  };
  const redact = (item: unknown, name: string): unknown => {
    if (typeof item === "string") return strings.text(item, name);
    if (Array.isArray(item)) return item.map((one) => redact(one, name));
    const digits = digitsOf(item);
    if (digits !== undefined) return strings.number(digits, name) ?? item;
    if (!isObject(item)) return item;
    // Headers and variables are also given as lists of { name, value }.
    const given = item.name ?? item.key;
    const fieldOf = (key: string): string => (key === "value" && typeof given === "string" ? given : key);
    return Object.fromEntries(
      Object.entries(item).map(([key, one]) => [redactName(key), redact(one, fieldOf(key))]),
    );
  };
  return redact(value, field);
}

/**
 * Replaces in what the strings of each field add up to, since a client may send a streamed answer back delta by
 * delta. `spans` tells whether a stretch reaches from one string into the next. The same value if nothing changes.
 */
export function acrossStrings(
  value: unknown,
  find: (
    joined: string,
    field: string,
    spans: (stretch: Omit<Replacement, "text">) => boolean,
  ) => Replacement[],
): unknown {
  const pieces: { text: string }[] = [];
  const channels = new Map<string, typeof pieces>();
  const withTexts = (text: Strings["text"]): unknown =>
    redactValue(value, {
      text: (one, field = "") => (isJoined(field) ? text(one, field) : one),
      number: () => undefined,
    });
  withTexts((text, field = "") => {
    if (!channels.has(field)) channels.set(field, []);
    channels.get(field)?.push(pieces[pieces.push({ text }) - 1] as { text: string });
    return text;
  });
  let isChanged = false;
  for (const [field, channel] of channels) {
    if (channel.length === 1) continue;
    const cuts: number[] = [];
    for (const { text } of channel) cuts.push((cuts.at(-1) ?? 0) + text.length);
    replaceAcross(channel, (joined) => {
      const found = find(joined, field, ({ start, end }) => cuts.some((cut) => start < cut && cut < end));
      isChanged ||= found.length > 0;
      return found;
    });
  }
  const left = pieces.values();
  return isChanged ? withTexts((text) => left.next().value?.text ?? text) : value;
}

/** Headers or parameters. `whole` gives the replacement for a value that is secret because of its name. */
export function redactNamed(
  values: IncomingHttpHeaders,
  strings: Pick<Strings, "text">,
  whole: (name: string, text: string) => string | false,
): HeaderMap {
  const entries = Object.entries(values).map(([name, value = ""]) => [
    strings.text(name, FIELD_NAME),
    mapStrings(value, (text) => whole(name, text) || strings.text(text, name)),
  ]);
  return Object.fromEntries(entries);
}

/** `?key=test` stands where a credential would, so it too may take another value. `?key=a.txt` is data. */
function holdsCredential(parameter: string, text: string): boolean {
  const label = labelOf(parameter, true);
  if (!label || label.kind === "password" || !text) return false;
  return (
    label.isCertain || label.holds(text) || (isExample(text) && /[a-z]/i.test(text) && !text.includes("/"))
  );
}

export function redactRequest(request: StoredRequest, strings: Strings): StoredRequest {
  const { path, query, headers, body, parts } = request;
  const content = <Holder extends { text?: string; base64?: string }>(holder: Holder, name = ""): Holder => {
    const { text, base64 } = holder;
    if (text) return { ...holder, text: strings.text(text, name) };
    return base64
      ? { ...holder, base64: strings.bytes(Buffer.from(base64, "base64")).toString("base64") }
      : holder;
  };
  const parameter = (name: string, text: string): string | false =>
    holdsCredential(name, text) && strings.whole(text, "credential", name);
  // A header is stored only if it counts in a match, so no other value may take its place.
  const header = (name: string, text: string): string | false =>
    isSecretHeader(name) && strings.whole(text, "data");
  return {
    ...content(request),
    path: strings.text(path, FIELD_NAME),
    ...(query && { query: redactNamed(query, strings, parameter) }),
    ...(headers && { headers: redactNamed(headers, strings, header) as typeof headers }),
    ...(body !== undefined && { body: redactValue(body, strings) }),
    ...(parts && {
      parts: parts.map((part) => ({
        ...content(part, part.name),
        name: strings.text(part.name, FIELD_NAME),
        ...(part.filename && { filename: strings.text(part.filename) }),
      })),
    }),
  };
}
