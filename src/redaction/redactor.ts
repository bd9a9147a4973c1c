import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { lazy } from "../core/lazy.js";
import { Pattern, regexSchema } from "../core/pattern.js";
import { holdsPlaceholder, type PlaceholderKind, PlaceholderWriter } from "../core/placeholder.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import { findSecretNumber, findSecrets, type Search } from "./finder.js";
import { type Finding, isCredential, merged } from "./kinds.js";
import { KnownValues } from "./known-values.js";
import { labelOf } from "./names.js";
import { redactNamed, redactRequest, redactValue, type Strings } from "./request.js";
import {
  isSecretHeader,
  type Secret,
  secretsInCookies,
  secretsInEnvironment,
  secretsInHeaders,
} from "./secrets.js";
import { type Replacement, replaced } from "./segments.js";
import { looksSecret } from "./values.js";

export const redactSchema = lazy(() =>
  z
    .union([z.array(regexSchema()), z.strictObject({ patterns: z.array(regexSchema()) })])
    .describe("Regular expressions for more text to keep out of cassettes, logs and messages."),
);

/** A redactor's plain form, which can cross to another thread. */
export interface RedactorData {
  readonly patterns: readonly RegExp[];
  readonly secrets: readonly Secret[];
}

interface State extends Omit<Search, "known"> {
  /** Made on first use: most requests are replayed with no text of theirs ever shown. */
  readonly known: () => KnownValues;
  readonly writer: PlaceholderWriter;
  /** Whether the request holds this word, with no name that gives it away. */
  readonly isInPrompt?: (word: string) => boolean;
  /** Told of each secret that is taken out. */
  readonly onFound?: (secret: Secret) => void;
}

/** Stands for a header that is never stored, so that no value has to be told from another. */
const WITHHELD = "[REDACTED]";
/** Redactors that come from another thread share a writer, which must see values to keep them apart. */
const threadWriter = lazy(() => new PlaceholderWriter());
const secretsOfRequests = new WeakMap<StoredRequest, Secret[]>();

/** Every write, log line and message passes through one of these. */
export class Redactor implements Strings {
  private constructor(private readonly state: State) {}

  /** Knows the built-in rules, the configured patterns, and the secrets in `environment`. */
  static create(
    settings: z.output<ReturnType<typeof redactSchema>> = [],
    environment: NodeJS.ProcessEnv = {},
  ): Redactor {
    const patterns = Array.isArray(settings) ? settings : settings.patterns;
    const known = lazy(() => new KnownValues().with(secretsInEnvironment(environment)));
    return new Redactor({ patterns, known, isError: false, writer: new PlaceholderWriter() });
  }

  static fromData({ patterns, secrets }: RedactorData): Redactor {
    const known = new KnownValues(secrets);
    return new Redactor({
      patterns: patterns.map((regexp) => new Pattern(regexp)),
      known: () => known,
      isError: false,
      writer: threadWriter(),
    });
  }

  toData(): RedactorData {
    return { patterns: this.state.patterns.map(({ regexp }) => regexp), secrets: this.state.known().secrets };
  }

  /** One that also removes these values, or itself if none is new. A bare string is a key. */
  knowing(values: readonly (Secret | string)[]): Redactor {
    const secrets = values.flatMap((one): Secret[] => {
      if (typeof one === "string") return [{ value: one, kind: "API key" }];
      if (one.kind === "cookie") return secretsInCookies(one.value);
      return one.kind.includes("pattern") ? [] : [one];
    });
    const known = this.state.known().with(secrets);
    return known === this.state.known() ? this : new Redactor({ ...this.state, known: () => known });
  }

  /** One that also removes the secrets in these headers, wherever they are echoed. */
  forHeaders(headers: IncomingHttpHeaders): Redactor {
    return this.knowing(secretsInHeaders(headers));
  }

  /** The same, with all that a name or a shape gives away in the request. */
  forRequest(request: StoredRequest, headers: IncomingHttpHeaders): Redactor {
    const known = lazy(() => this.forHeaders(headers).knowing(Redactor.secretsIn(request)).state.known());
    const text = lazy(() => JSON.stringify(request));
    const isInPrompt = (word: string): boolean =>
      !Redactor.secretsIn(request).some(({ value }) => value === word) && text().includes(word);
    return new Redactor({ ...this.state, known, isInPrompt });
  }

  forResponse({ status, headers }: { status: number; headers: IncomingHttpHeaders }): Redactor {
    return (status >= 400 ? this.forError() : this).forHeaders(headers);
  }

  /** One that also removes the names and ids by which a provider's error speaks of the account. */
  forError(): Redactor {
    return new Redactor({ ...this.state, isError: true });
  }

  /**
   * Runs `redact`, and runs it again if it came upon new secrets: a password that one place names
   * may stand bare in another. `found` has all that was taken out.
   */
  throughout<Result>(redact: (redactor: Redactor) => Result): { result: Result; found: Secret[] } {
    const first = this.noting(redact);
    const wiser = this.knowing(first.found);
    return wiser === this ? first : wiser.noting(redact);
  }

  /** The placeholders that `text` needs. `field` is the JSON field that holds it, if one does. */
  replacements(text: string, field = ""): Replacement[] {
    const { known, patterns, isError } = this.state;
    const findings = findSecrets(text, field, { known: known(), patterns, isError });
    return findings.flatMap((finding) =>
      this.spares(text, finding) ? [] : [this.replacement(text, finding)],
    );
  }

  number(digits: string, field: string): string | undefined {
    const finding = findSecretNumber(digits, field, this.state.known());
    return finding && !this.spares(digits, finding) ? this.replacement(digits, finding).text : undefined;
  }

  text(text: string, field = ""): string {
    return replaced(text, this.replacements(text, field));
  }

  value(value: unknown, field = ""): unknown {
    return redactValue(value, this, field);
  }

  /** In bytes that are not text, only known values are sought: a pattern could match by chance. */
  bytes(bytes: Buffer): Buffer {
    const text = bytes.toString("latin1");
    const known = this.state.known().find(text);
    const findings = merged(known.filter(({ kind }) => isCredential(kind)));
    const replacements = findings.map((finding) => this.replacement(text, finding));
    return replacements.length ? Buffer.from(replaced(text, replacements), "latin1") : bytes;
  }

  headers(headers: IncomingHttpHeaders): HeaderMap {
    return redactNamed(headers, this, (name) => isSecretHeader(name) && WITHHELD);
  }

  request(request: StoredRequest): StoredRequest {
    return redactRequest(request, this);
  }

  whole(text: string, kind: PlaceholderKind, parameter = ""): string {
    if (holdsPlaceholder(text)) return text;
    const label = labelOf(parameter, true);
    if (label?.fits(text)) this.state.onFound?.({ value: text, kind: label.kind });
    return this.state.writer.write(kind, text);
  }

  private static secretsIn(request: StoredRequest): Secret[] {
    const found =
      secretsOfRequests.get(request) ??
      Redactor.create().noting((redactor) => redactor.request(request)).found;
    secretsOfRequests.set(request, found);
    return found;
  }

  private noting<Result>(redact: (redactor: Redactor) => Result): { result: Result; found: Secret[] } {
    const found: Secret[] = [];
    return {
      result: redact(new Redactor({ ...this.state, onFound: (secret) => found.push(secret) })),
      found,
    };
  }

  /** A plain word cannot be taken out of a prompt. Taking it out of the answer alone would only break the replay. */
  private spares(text: string, { start, end, kind }: Finding): boolean {
    const value = text.slice(start, end);
    return kind === "password" && !looksSecret(value) && this.state.isInPrompt?.(value) === true;
  }

  private replacement(text: string, { start, end, kind, decoded, margins }: Finding): Replacement {
    const value = text.slice(start, end);
    this.state.onFound?.({ value: decoded ?? value, kind });
    return {
      start,
      end,
      text: this.state.writer.write(isCredential(kind) ? "credential" : "data", value, margins),
    };
  }
}
