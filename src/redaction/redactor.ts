import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { isObject, mapStrings } from "../core/json.js";
import { lazy } from "../core/lazy.js";
import { patternSchema } from "../core/pattern.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import {
  BUILT_IN_PATTERNS,
  isSecretField,
  isSecretHeader,
  isSecretParameter,
  isSignedField,
  looksSecret,
  MARK,
  secretsInEnvironment,
  secretsInHeaders,
  TEXT_MARK,
} from "./secrets.js";

export const redactSchema = lazy(() =>
  z
    .union([z.array(patternSchema()), z.strictObject({ patterns: z.array(patternSchema()) })])
    .describe("Regular expressions for more text to keep out of cassettes, logs and messages."),
);

export type Span = [start: number, end: number];

/** The start of a secret gives some of it away from this length on. Less may be only a prefix such as `sk-proj-`. */
const TELLING_LENGTH = 12;

export function markFor(secret: string): string {
  return /\s/.test(secret) ? TEXT_MARK : MARK;
}

export interface RedactorData {
  readonly patterns: readonly RegExp[];
  readonly secrets: readonly string[];
}

/** Every write, log line and message passes through one of these. */
export class Redactor {
  private constructor(
    private readonly patterns: readonly RegExp[],
    private readonly secrets: readonly string[],
  ) {}

  /** Knows the built-in patterns, the configured ones, and the keys in `environment`. */
  static create(
    settings: z.output<ReturnType<typeof redactSchema>> = [],
    environment: NodeJS.ProcessEnv = {},
  ): Redactor {
    const patterns = Array.isArray(settings) ? settings : settings.patterns;
    return new Redactor([...BUILT_IN_PATTERNS, ...patterns], []).knowing(secretsInEnvironment(environment));
  }

  static fromData({ patterns, secrets }: RedactorData): Redactor {
    return new Redactor(patterns, secrets);
  }

  /** Its plain form, which can cross to another thread. */
  toData(): RedactorData {
    return { patterns: this.patterns, secrets: this.secrets };
  }

  /** One that also removes these values. Placeholders among them are passed over. */
  knowing(values: readonly string[]): Redactor {
    const spellings = values
      .filter(looksSecret)
      .flatMap((value) => [value, encodeURIComponent(value.toWellFormed())]);
    return new Redactor(this.patterns, [...new Set([...this.secrets, ...spellings])]);
  }

  /** One that also removes the credentials of this request, wherever they are echoed. */
  forRequest(request: StoredRequest, headers: IncomingHttpHeaders): Redactor {
    const found = secretsInHeaders(headers);
    for (const [name, values] of Object.entries(request.query ?? {})) {
      if (isSecretParameter(name)) found.push(...[values].flat());
    }
    mapStrings(request.body, (text, field) => {
      if (isSecretField(field, text)) found.push(text);
      return text;
    });
    // Each one costs a pass over every text, and real requests hold only a few.
    return this.knowing(found.slice(0, 100));
  }

  /** Where the secrets are: in order, and not overlapping. */
  spans(text: string): Span[] {
    const found = this.spansOfKnownSecrets(text);
    for (const pattern of this.patterns) {
      pattern.lastIndex = 0;
      if (!pattern.test(text)) continue;
      pattern.lastIndex = 0;
      for (const match of text.matchAll(pattern)) {
        if (match[0]) found.push(match.indices?.[1] ?? [match.index, match.index + match[0].length]);
      }
    }
    return withoutMarks(merge(found), text);
  }

  text(text: string): string {
    return replaceSpans(text, this.spans(text));
  }

  /** The string held by a JSON field of this name. */
  field(name: string, text: string): string {
    if (isSignedField(name, text)) return text;
    return isSecretField(name, text) && looksSecret(text) ? markFor(text) : this.text(text);
  }

  /** `field` is the JSON field that holds the value, if it has one. */
  value(value: unknown, field = ""): unknown {
    if (typeof value === "string") return this.field(field, value);
    if (Array.isArray(value)) return value.map((item) => this.value(item, field));
    if (!isObject(value)) return value;
    return this.withNames(Object.entries(value).map(([name, item]) => [name, this.value(item, name)]));
  }

  /** In bytes that are not text, only known values are query: a pattern could match by chance. */
  bytes(bytes: Buffer): Buffer {
    const text = bytes.toString("latin1");
    const spans = merge(this.spansOfKnownSecrets(text));
    return spans.length ? Buffer.from(replaceSpans(text, spans), "latin1") : bytes;
  }

  headers(headers: IncomingHttpHeaders): HeaderMap {
    return Object.fromEntries(this.named(headers, isSecretHeader));
  }

  request(request: StoredRequest): StoredRequest {
    const { path, query, body, parts } = request;
    return {
      ...this.content(request, ""),
      path: this.text(path),
      ...(query && { query: this.withNames(this.named(query, isSecretParameter)) }),
      ...(body !== undefined && { body: this.value(body) }),
      ...(parts && {
        parts: parts.map((part) => ({
          ...this.content(part, part.name),
          name: this.text(part.name),
          ...(part.filename && { filename: this.text(part.filename) }),
        })),
      }),
    };
  }

  private content<Holder extends { text?: string; base64?: string }>(holder: Holder, name: string): Holder {
    const { text, base64 } = holder;
    if (text) return { ...holder, text: this.field(name, text).replace(FORM_SECRET, `$1${MARK}`) };
    return base64
      ? { ...holder, base64: this.bytes(Buffer.from(base64, "base64")).toString("base64") }
      : holder;
  }

  private named(
    values: IncomingHttpHeaders,
    isSecret: (name: string) => boolean,
  ): [string, string | string[]][] {
    return Object.entries(values).map(([name, value = ""]) => [
      name,
      isSecret(name) ? MARK : (mapStrings(value, (text) => this.text(text)) as typeof value),
    ]);
  }

  /** An object of these entries. Names that redaction makes the same are numbered, so that no value is lost. */
  private withNames<Value>(entries: readonly [string, Value][]): Record<string, Value> {
    const names = new Set<string>();
    return Object.fromEntries(
      entries.map(([original, item], index) => {
        const redacted = this.text(original);
        const name = names.has(redacted) ? `${redacted}#${index + 1}` : redacted;
        names.add(name);
        return [name, item];
      }),
    );
  }

  private spansOfKnownSecrets(text: string): Span[] {
    const found: Span[] = [];
    for (const secret of this.secrets) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + secret.length)) {
        found.push([at, at + secret.length]);
      }
      // A stream that stops early can stop inside a secret.
      const last = text.indexOf(secret.slice(0, TELLING_LENGTH), text.length - secret.length + 1);
      if (last !== -1 && secret.startsWith(text.slice(last))) found.push([last, text.length]);
    }
    return found;
  }
}

const FORM_SECRET = /((?:^|&)(?:api_?key|client_secret|(?:access|refresh)_token|password)=)[^&\s]+/gi;

function merge(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.sort((one, other) => one[0] - other[0])) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** A broad pattern can match inside a mark, and redacting twice must change nothing. */
function withoutMarks(spans: Span[], text: string): Span[] {
  return spans.filter(([start, end]) =>
    [MARK, TEXT_MARK].every(
      (mark) => !text.slice(Math.max(0, end - mark.length), start + mark.length).includes(mark),
    ),
  );
}

function replaceSpans(text: string, spans: readonly Span[]): string {
  let result = "";
  let position = 0;
  for (const [start, end] of spans) {
    result += text.slice(position, start) + markFor(text.slice(start, end));
    position = end;
  }
  return result + text.slice(position);
}
