import type { Matcher } from "../../cassettes/matcher.js";
import { CASSETTE_VERSION, type Cassette } from "../../cassettes/schema.js";
import { messageOf } from "../../core/errors.js";
import type { Profile } from "../../providers/profile.js";
import type { Redactor } from "../../redaction/redactor.js";
import { type Secret, secretsInHeaders } from "../../redaction/secrets.js";
import { convert } from "./convert.js";
import { type ForeignDocument, readForeignFile } from "./document.js";
import type { ForeignExchange } from "./exchange.js";
import { Hosts, type Place } from "./hosts.js";
import type { TimeToMake } from "./pace.js";

/** A file, or one entry of it, that was left out. */
export interface Omission {
  readonly file: string;
  /** Counted from 1. */
  readonly entry?: number;
  readonly reason: string;
}

interface CollectionOptions {
  readonly redactor: Redactor;
  readonly matcher: Matcher;
  readonly profiles: ReadonlyMap<string, Profile>;
  readonly timeToMake: TimeToMake;
  /** Told of each file's entries, and then of each one that is done. */
  readonly progress: { total: number; step(): void };
}

interface Numbered {
  readonly entry: number;
  readonly exchange: ForeignExchange;
}

/** Keys and account ids from a whole file, since one exchange may repeat another's. */
function secretsIn(exchanges: readonly Numbered[]): Secret[] {
  return exchanges
    .flatMap(({ exchange }) => [exchange.request.headers, exchange.response.headers])
    .flatMap(secretsInHeaders);
}

/** A HAR need not be in order, and Polly's is not. */
function inOrderOfTime(exchanges: readonly Numbered[]): readonly Numbered[] {
  const timeOf = ({ exchange }: Numbered): number =>
    exchange.times ? Date.parse(exchange.recordedAt ?? "") : Number.NaN;
  return exchanges.some((one) => Number.isNaN(timeOf(one)))
    ? exchanges
    : exchanges.toSorted((one, other) => timeOf(one) - timeOf(other));
}

/** The cassettes that some foreign files make. Repeats of a request become its takes, in order. */
export class Collection {
  readonly cassettes = new Map<string, { readonly source: string; readonly cassette: Cassette }>();
  /** One for each base URL. */
  readonly places = new Map<string, Place>();
  readonly failures: Omission[] = [];
  readonly ignored: Omission[] = [];
  private readonly hosts: Hosts;

  constructor(private readonly options: CollectionOptions) {
    this.hosts = new Hosts(options.profiles);
  }

  async addFile(file: string): Promise<void> {
    const { progress } = this.options;
    let exchanges: Numbered[] = [];
    try {
      exchanges = await this.exchangesIn(readForeignFile(file), file);
    } catch (error) {
      this.failures.push({ file, reason: messageOf(error) });
    }
    const redactor = this.options.redactor.knowing(secretsIn(exchanges));
    progress.total += exchanges.length;
    progress.step();
    for (const { entry, exchange } of inOrderOfTime(exchanges)) {
      try {
        this.add(exchange, file, redactor);
      } catch (error) {
        const url = exchange.url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
        const reason = redactor.text(`${exchange.method.toUpperCase()} ${url}: ${messageOf(error)}`);
        this.failures.push({ file, entry, reason });
      }
      progress.step();
    }
  }

  private async exchangesIn(
    { format, document, entries }: ForeignDocument,
    file: string,
  ): Promise<Numbered[]> {
    const exchanges: Numbered[] = [];
    if (entries.length === 0) this.ignored.push({ file, reason: `an empty ${format.name} file` });
    for (const [index, given] of entries.entries()) {
      const entry = index + 1;
      try {
        const exchange = await format.read(given, document);
        if ("ignored" in exchange) this.ignored.push({ file, entry, reason: exchange.ignored });
        else if (/^options$/i.test(exchange.method))
          this.ignored.push({ file, entry, reason: "a CORS preflight" });
        else exchanges.push({ entry, exchange });
      } catch (error) {
        this.failures.push({ file, entry, reason: messageOf(error) });
      }
    }
    return exchanges;
  }

  private add(exchange: ForeignExchange, source: string, redactor: Redactor): void {
    const { matcher, timeToMake } = this.options;
    const place = this.hosts.placeOf(exchange.url);
    const { headers } = exchange.response;
    if (headers.location && exchange.status >= 300 && exchange.status < 400)
      headers.location = this.hosts.localRedirect(exchange.url, headers.location);
    const { request, take } = convert(exchange, place, redactor, timeToMake);
    const identity = matcher.shapeOf(request).identity;
    const earlier = this.cassettes.get(identity)?.cassette;
    if (earlier) earlier.takes.push(take);
    else
      this.cassettes.set(identity, {
        source,
        cassette: { version: CASSETTE_VERSION, request, takes: [take] },
      });
    const [recordedBase, basePath] = [redactor.text(place.recordedBase), redactor.text(place.basePath)];
    this.places.set(recordedBase, { ...place, recordedBase, basePath });
  }
}
