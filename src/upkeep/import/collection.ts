import { statSync } from "node:fs";
import { requestKey } from "../../cassettes/request.js";
import type { Take } from "../../cassettes/schema.js";
import type { RedactedExchange } from "../../cassettes/take.js";
import type { TurnContent } from "../../cassettes/turn.js";
import { messageOf } from "../../core/errors.js";
import type { Registry } from "../../providers/registry.js";
import type { Redactor } from "../../redaction/redactor.js";
import { type Secret, secretsInHeaders } from "../../redaction/secrets.js";
import { convert } from "./convert.js";
import { type ForeignDocument, readForeignFile } from "./document.js";
import type { ForeignExchange } from "./exchange.js";
import { Hosts, type Place } from "./hosts.js";
import type { TimeToMake } from "./pace.js";
import type { Recording } from "./search.js";

/** A file, or one entry of it, that was left out. */
export interface Omission {
  readonly file: string;
  /** Counted from 1. */
  readonly entry?: number;
  readonly reason: string;
}

interface CollectionOptions {
  readonly redactor: Redactor;
  readonly profiles: Registry;
  readonly timeToMake: TimeToMake;
  /** Told of each file's entries, and then of each one that is done. */
  readonly progress: { total: number; step(): void };
}

/** A cassette that is yet to be stored. */
export interface Pending extends Recording {
  readonly cassette: TurnContent & { readonly takes: Take[] };
  /** What was redacted, by kind. */
  readonly summary: string;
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

/** The cassettes that some foreign files make. Within a file, repeats of a request become its takes, in order. */
export class Collection {
  readonly byFolder = new Map<string, Pending[]>();
  /** One for each base URL. */
  readonly places = new Map<string, Place>();
  readonly failures: Omission[] = [];
  readonly ignored: Omission[] = [];
  private readonly hosts: Hosts;

  constructor(private readonly options: CollectionOptions) {
    this.hosts = new Hosts(options.profiles);
  }

  async addFile(recording: Recording): Promise<void> {
    const { file } = recording;
    const { progress } = this.options;
    let exchanges: readonly Numbered[] = [];
    try {
      exchanges = inOrderOfTime(await this.exchangesIn(readForeignFile(file), file));
    } catch (error) {
      this.failures.push({ file, reason: messageOf(error) });
    }
    progress.total += exchanges.length;
    progress.step();
    const redactor = this.options.redactor.knowing(secretsIn(exchanges));
    const converted = exchanges.flatMap((one) => {
      progress.step();
      const redacted = this.tryToConvert(one, file, redactor);
      return redacted ? [{ ...one, redacted }] : [];
    });
    // A login gives away a password and a token, which any other exchange may repeat.
    const wiser = redactor.knowing(converted.flatMap(({ redacted }) => redacted.secrets));
    const all = converted.flatMap((one) =>
      wiser === redactor ? one.redacted : (this.tryToConvert(one, file, wiser) ?? []),
    );
    if (all.length > 0) this.collect(all, recording);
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
        const exchange = await format.read(given, document, file);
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

  private tryToConvert(
    { entry, exchange }: Numbered,
    file: string,
    redactor: Redactor,
  ): RedactedExchange | undefined {
    const { url, status, response } = exchange;
    try {
      const place = this.hosts.placeOf(url);
      const headers = { ...response.headers };
      if (headers.location && status >= 300 && status < 400)
        headers.location = this.hosts.localRedirect(url, headers.location);
      const local = { ...exchange, response: { ...response, headers } };
      const redacted = convert(local, place, redactor, this.options);
      const [recordedBase, basePath] = [redactor.text(place.recordedBase), redactor.text(place.basePath)];
      this.places.set(recordedBase, { ...place, recordedBase, basePath });
      return redacted;
    } catch (error) {
      const bareUrl = url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
      const reason = redactor.text(`${exchange.method.toUpperCase()} ${bareUrl}: ${messageOf(error)}`);
      this.failures.push({ file, entry, reason });
      return undefined;
    }
  }

  /** Times rise from one take to the next, since a folder that is played in order is sorted by them. */
  private collect(exchanges: readonly RedactedExchange[], recording: Recording): void {
    const byKey = new Map<string, Pending>();
    const firstKnown = exchanges.find(({ take }) => take.recordedAt)?.take.recordedAt;
    let time = (firstKnown ? Date.parse(firstKnown) : Math.floor(statSync(recording.file).mtimeMs)) - 1;
    for (const { request, take, summary } of exchanges) {
      time = Math.max(time + 1, Date.parse(take.recordedAt ?? "") || 0);
      const key = requestKey(request);
      const cassette = { request, takes: [] };
      const pending: Pending = byKey.get(key) ?? { ...recording, cassette, summary };
      pending.cassette.takes.push(
        exchanges.length > 1 ? { ...take, recordedAt: new Date(time).toISOString() } : take,
      );
      byKey.set(key, pending);
    }
    this.byFolder.set(recording.folder, [...byKey.values()]);
  }
}
