import type { IncomingHttpHeaders } from "node:http";
import * as z from "zod";
import { holdsPlaceholder, type PlaceholderKind } from "../core/placeholder.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import { isAnsweredByModel } from "../protocols/common/by-model.js";
import type { Operation } from "../protocols/operation.js";
import { lazy } from "../support/lazy.js";
import { Pattern, regexSchema } from "../support/pattern.js";
import { findKnown, findSecretNumber, findSecrets, type Search } from "./finder.js";
import { type FoundSecret, merged, placeholderKindOf, type Secret } from "./kinds.js";
import { Knowledge, type KnowledgeData } from "./knowledge.js";
import { labelOf } from "./names.js";
import { acceptsIn, type TextOrigin } from "./places.js";
import { acrossStrings, redactNamed, redactRequest, redactValue, type Strings } from "./request.js";
import { readRequest, saidIn } from "./said.js";
import { certainSecret, isSecretHeader, secretsInEnvironment, secretsInHeaders } from "./secrets.js";
import { FIELD_NAME, type Replacement, replaced } from "./segments.js";
import { isJwt } from "./shapes.js";
import { looksSecret } from "./values.js";
import { PlaceholderWriter } from "./writer.js";

export const redactSchema = lazy(() =>
  z
    .array(regexSchema())
    .describe(
      "Regular expressions for more text to keep out of cassettes, logs and messages. Default: none.",
    ),
);

/** A redactor's plain form, which can cross to another thread. */
export interface RedactorData {
  readonly patterns: readonly RegExp[];
  readonly knowledge: KnowledgeData;
  readonly isModels: boolean;
}

interface State {
  readonly patterns: readonly Pattern[];
  /** Made on first use: most requests are replayed with no text of theirs ever shown. */
  readonly knowledge: () => Knowledge;
  readonly place: TextOrigin;
  readonly isError?: boolean;
  /** Whether a model answers the request. */
  readonly isModels?: boolean;
  readonly writer?: PlaceholderWriter;
  /** Told of each secret that is taken out. */
  readonly onFound?: (secret: Secret) => void;
}

/** Stands for a header that is never stored, so that no value has to be told from another. */
const WITHHELD = "[REDACTED]";

/** Every write, log line and message passes through one of these. It never changes. */
export class Redactor implements Strings {
  private knownSearch: Search | undefined;

  private constructor(private readonly state: State) {}

  /** Knows the built-in rules, the configured patterns, and the secrets in `environment`. */
  static create(patterns: readonly Pattern[] = [], environment: NodeJS.ProcessEnv = {}): Redactor {
    const knowledge = lazy(() => new Knowledge().remembering(secretsInEnvironment(environment)));
    return new Redactor({ patterns, knowledge, place: "shown" });
  }

  static fromData({ patterns, knowledge, isModels }: RedactorData): Redactor {
    return new Redactor({
      patterns: patterns.map((regexp) => new Pattern(regexp)),
      knowledge: lazy(() => Knowledge.fromData(knowledge)),
      place: "shown",
      isModels,
    });
  }

  toData(): RedactorData {
    const { patterns, knowledge, isModels = false } = this.state;
    return { patterns: patterns.map(({ regexp }) => regexp), knowledge: knowledge().toData(), isModels };
  }

  /** What the client has sent in this conversation, for a later request that refers to it by one of these ids. */
  threaded(threads: readonly string[]): Secret[] {
    const isKept = ({ origin, isDoubtful }: Secret): boolean =>
      origin !== "certain" && (this.state.isModels === true || !isDoubtful);
    const secrets = threads.length > 0 ? this.state.knowledge().ownSecrets.filter(isKept) : [];
    return secrets.map((secret) => ({ ...secret, threads }));
  }

  get place(): TextOrigin {
    return this.state.place;
  }

  /** One that also remembers these values, or itself if none is new. A bare string is a key. */
  knowing(values: readonly (Secret | string)[]): Redactor {
    const secrets = values.map((one) => (typeof one === "string" ? certainSecret(one) : one));
    return this.withKnowledge(this.state.knowledge().remembering(secrets));
  }

  /** One that also removes the secrets in these headers, wherever they are echoed. */
  forHeaders(headers: IncomingHttpHeaders): Redactor {
    return this.withKnowledge(this.state.knowledge().owning(secretsInHeaders(headers)));
  }

  /** For one exchange: it knows the secrets of the request, and which of its words the model wrote. */
  forRequest(request: StoredRequest, headers: IncomingHttpHeaders, operation?: Operation): Redactor {
    const knowledge = lazy(() => {
      const { said, credentials } = readRequest(request, operation);
      return this.state
        .knowledge()
        .owning([...secretsInHeaders(headers), ...credentials])
        .hearing(said);
    });
    const isModels = operation !== undefined && isAnsweredByModel(operation);
    return this.with({ knowledge, isModels, writer: new PlaceholderWriter() });
  }

  /** The same for a socket's messages, in order. */
  forMessages(messages: readonly (readonly [message: unknown, isServers: boolean])[]): Redactor {
    const heard = messages.filter(([, isServers]) => !isServers || this.state.isModels);
    return this.withKnowledge(this.state.knowledge().hearing(saidIn(heard)));
  }

  forClient(): Redactor {
    return this.with({ place: "request" });
  }

  forAnswer(): Redactor {
    return this.with({ place: "answer" });
  }

  forResponse({ status, headers }: { status: number; headers: IncomingHttpHeaders }): Redactor {
    const place = this.state.isModels ? "answer" : "reply";
    return (status >= 400 ? this.forError() : this.with({ place })).forHeaders(headers);
  }

  /** One that also removes the names and ids by which a provider's error speaks of the account. */
  forError(): Redactor {
    return this.with({ place: "reply", isError: true });
  }

  /**
   * Runs `redact`, and runs it again if it came upon new secrets: a password that one place names
   * may stand bare in another. `found` has all that was taken out.
   */
  throughout<Result>(redact: (redactor: Redactor) => Result): { result: Result; found: Secret[] } {
    const first = this.noting(redact);
    const wiser = this.withKnowledge(this.state.knowledge().owning(first.found));
    return wiser === this ? first : wiser.noting(redact);
  }

  /** The placeholders that `text` needs. `field` is the JSON field that holds it, if one does. */
  replacements(text: string, field = ""): Replacement[] {
    return this.written(text, findSecrets(text, field, this.search));
  }

  number(digits: string, field: string): string | undefined {
    const finding = findSecretNumber(digits, field, this.search);
    return finding && this.written(digits, [finding])[0]?.text;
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
    const known = findKnown(text, FIELD_NAME, this.search).filter(({ kind }) => !kind.startsWith("account"));
    return known.length
      ? Buffer.from(replaced(text, this.written(text, merged(known, text))), "latin1")
      : bytes;
  }

  headers(headers: IncomingHttpHeaders): HeaderMap {
    return redactNamed(headers, this, (name) => isSecretHeader(name) && WITHHELD);
  }

  request(request: StoredRequest): StoredRequest {
    const client = this.forClient();
    const body = acrossStrings(request.body, (text, field, spans) => {
      const known = findKnown(text, field, client.search).filter(
        (one) => spans(one) && looksSecret(one.value),
      );
      return client.written(text, merged(known, text));
    });
    return redactRequest(body === request.body ? request : { ...request, body }, client);
  }

  whole(text: string, kind: PlaceholderKind, parameter = ""): string {
    if (holdsPlaceholder(text)) return text;
    const label = labelOf(parameter, true);
    if (label?.holds(text) || label?.kind === "cookie") this.state.onFound?.(certainSecret(text, label.kind));
    return (this.state.writer ?? new PlaceholderWriter()).write(kind, text);
  }

  private get search(): Search {
    const { patterns, place, isError = false, knowledge } = this.state;
    this.knownSearch ??= {
      known: knowledge().values,
      patterns,
      isError,
      accepts: acceptsIn(place, knowledge()),
    };
    return this.knownSearch;
  }

  private with(changes: Partial<State>): Redactor {
    return new Redactor({ ...this.state, ...changes });
  }

  private withKnowledge(knowledge: Knowledge): Redactor {
    return knowledge === this.state.knowledge() ? this : this.with({ knowledge: () => knowledge });
  }

  private noting<Result>(redact: (redactor: Redactor) => Result): { result: Result; found: Secret[] } {
    const found: Secret[] = [];
    return { result: redact(this.with({ onFound: (secret) => found.push(secret) })), found };
  }

  private written(text: string, findings: readonly FoundSecret[]): Replacement[] {
    if (findings.length === 0) return [];
    const { place, onFound, knowledge, writer = new PlaceholderWriter() } = this.state;
    return findings.map((finding) => {
      const { start, end, value, kind } = finding;
      const isIssued = place === "reply" && !knowledge().isInRequest(value) && !/account|pattern/.test(kind);
      const secret: Secret = {
        ...finding,
        origin: isIssued && finding.origin === "client" ? "reply" : finding.origin,
      };
      onFound?.(secret);
      const found = text.slice(start, end);
      const placeholder =
        isIssued && isJwt(found)
          ? writer.writeJwt(found, (claims) => this.value(claims))
          : writer.write(isIssued ? "credential" : placeholderKindOf(secret), found, finding);
      return { start, end, text: placeholder };
    });
  }
}
