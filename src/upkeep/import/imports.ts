import { statSync } from "node:fs";
import { requestKey } from "../../cassettes/request.js";
import type { Take } from "../../cassettes/schema.js";
import type { RedactedExchange } from "../../cassettes/take.js";
import type { TurnContent } from "../../cassettes/turn.js";
import type { Registry } from "../../providers/registry.js";
import type { Redactor } from "../../redaction/redactor.js";
import { type Secret, secretsInHeaders } from "../../redaction/secrets.js";
import { parseRule } from "../../scopes/rule.js";
import { messageOf } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { convert } from "./convert.js";
import { OfAnotherKind, readForeignFile } from "./document.js";
import { type ForeignExchange, type ImportFormat, NO_GRPC } from "./exchange.js";
import { Hosts, type ProviderPath } from "./hosts.js";
import type { TimeToMake } from "./pace.js";
import type { ForeignFile } from "./search.js";

/** A file, or one entry of it, that was left out. */
export interface Omission {
  readonly file: string;
  /** Counted from 1. */
  readonly entry?: number | undefined;
  readonly reason: string;
}

interface CollectionOptions {
  readonly redactor: Redactor;
  readonly profiles: Registry;
  readonly timeToMake: TimeToMake;
  /** Whose the entries with no host are. */
  readonly provider: string | undefined;
  /** Told of each file's entries, and then of each one that is done. */
  readonly progress: { total: number; step(): void };
}

/** A cassette that is yet to be stored. */
export interface PendingCassette extends ForeignFile {
  readonly cassette: TurnContent & { readonly takes: Take[] };
  /** What was redacted, by kind. */
  readonly summary: string;
}

interface Numbered {
  readonly file: string;
  readonly entry: number;
  readonly exchange: ForeignExchange;
}

/** An entry as its file has it. */
interface Item extends Omit<Numbered, "exchange"> {
  readonly given: unknown;
  readonly document: JsonObject;
}

/** Keys and account ids from a whole file, since one exchange may repeat another's. */
function secretsIn(exchanges: readonly Numbered[]): Secret[] {
  return exchanges
    .flatMap(({ exchange }) => [exchange.request.headers, exchange.response.headers])
    .flatMap(secretsInHeaders);
}

/** A HAR need not be in order, and those of Polly and cassetter are not. */
function inOrderOfTime(exchanges: readonly Numbered[]): readonly Numbered[] {
  const timeOf = ({ exchange }: Numbered): number => Date.parse(exchange.recordedAt ?? "");
  return exchanges.some((one) => Number.isNaN(timeOf(one)))
    ? exchanges
    : exchanges.toSorted((one, other) => timeOf(one) - timeOf(other));
}

/** The cassettes and rules that some foreign files make. Repeats of a request in a file become its takes, in order. */
export class Imports {
  readonly byFolder = new Map<string, PendingCassette[]>();
  readonly rules: JsonObject[] = [];
  /** One for each base URL. */
  readonly places = new Map<string, ProviderPath>();
  readonly formats = new Set<ImportFormat>();
  readonly failures: Omission[] = [];
  readonly ignored: Omission[] = [];
  private readonly hosts: Hosts;

  constructor(private readonly options: CollectionOptions) {
    this.hosts = new Hosts(options.profiles);
  }

  async addFiles(recordings: readonly ForeignFile[]): Promise<void> {
    /** For the tools that read all the files in a folder as one. */
    const gathered = new Map<string, { format: ImportFormat; recording: ForeignFile; items: Item[] }>();
    for (const recording of recordings) {
      const { format, items = [] } = (await this.open(recording)) ?? {};
      this.options.progress.step();
      if (!format?.arrange) {
        if (format) await this.add(format, items, recording);
        continue;
      }
      const steps = recording.folder.split("/");
      const folder = steps
        .slice(0, steps.includes("mappings") ? steps.lastIndexOf("mappings") : -1)
        .join("/");
      const group = gathered.get(`${format.name} ${folder}`) ?? {
        format,
        recording: { ...recording, folder },
        items: [],
      };
      gathered.set(`${format.name} ${folder}`, { ...group, items: group.items.concat(items) });
    }
    for (const { format, recording, items } of gathered.values())
      await this.add(format, format.arrange?.(items) ?? items, recording);
  }

  private async open({
    file,
    isFound,
  }: ForeignFile): Promise<{ format: ImportFormat; items: Item[] } | undefined> {
    try {
      const { format, document, entries } = await readForeignFile(file);
      this.formats.add(format);
      if (entries.length === 0) this.ignored.push({ file, reason: `an empty ${format.name} file` });
      return { format, items: entries.map((given, index) => ({ given, document, file, entry: index + 1 })) };
    } catch (error) {
      (isFound && error instanceof OfAnotherKind ? this.ignored : this.failures).push({
        file,
        reason: messageOf(error),
      });
      return undefined;
    }
  }

  private async add(format: ImportFormat, items: readonly Item[], recording: ForeignFile): Promise<void> {
    const { progress } = this.options;
    const exchanges = inOrderOfTime(await this.exchangesIn(format, items));
    progress.total += exchanges.length;
    const redactor = this.options.redactor.knowing(secretsIn(exchanges));
    const converted = exchanges.flatMap((one) => {
      progress.step();
      const redacted = this.tryToConvert(one, format, redactor);
      return redacted ? [{ ...one, redacted }] : [];
    });
    // A login gives away a password and a token, which any other exchange may repeat.
    const wiser = redactor.knowing(converted.flatMap(({ redacted }) => redacted.secrets));
    const all = converted.flatMap((one) =>
      wiser === redactor ? one.redacted : (this.tryToConvert(one, format, wiser) ?? []),
    );
    if (all.length > 0) this.collect(all, recording);
  }

  private async exchangesIn(format: ImportFormat, items: readonly Item[]): Promise<Numbered[]> {
    const exchanges: Numbered[] = [];
    for (const { given, document, file, entry } of items) {
      try {
        for (const read of [await format.read(given, document, file)].flat()) {
          if ("ignored" in read) this.ignored.push({ file, entry, reason: read.ignored });
          else if ("rule" in read) this.addRule(read.rule);
          else if (/^options$/i.test(read.method))
            this.ignored.push({ file, entry, reason: "a CORS preflight" });
          else exchanges.push({ file, entry, exchange: read });
        }
      } catch (error) {
        this.fail({ file, entry }, error);
      }
    }
    return exchanges;
  }

  /** People wrote it, and a placeholder in it would never be filled in, so only certain secrets leave it. */
  private addRule(rule: JsonObject): void {
    parseRule(rule, "as a rule");
    this.rules.push(this.options.redactor.forAnswer().value(rule) as JsonObject);
  }

  /** A file of gRPC calls is one failure, however many it holds. */
  private fail({ file, entry }: Omit<Omission, "reason">, error: unknown, subject = ""): void {
    const reason = messageOf(error);
    if (reason !== NO_GRPC) this.failures.push({ file, entry, reason: subject + reason });
    else if (!this.failures.some((other) => other.file === file && other.reason === reason))
      this.failures.push({ file, reason });
  }

  private tryToConvert(
    one: Numbered,
    { name, playsInOrder }: ImportFormat,
    redactor: Redactor,
  ): RedactedExchange | undefined {
    const { exchange } = one;
    const { url, status, response } = exchange;
    try {
      const place = url.startsWith("/")
        ? this.hosts.placeOfPath(exchange.method.toUpperCase(), url, this.options.provider, name)
        : this.hosts.placeOf(url);
      const headers = { ...response.headers };
      // Read against our own URL, a path would lose its scope and provider.
      const location = status >= 300 && status < 400 && headers.location && URL.parse(headers.location, url);
      if (location) headers.location = location.href;
      const redacted = convert(
        { ...exchange, response: { ...response, headers } },
        place,
        redactor,
        this.options,
        playsInOrder ? one.entry : undefined,
      );
      const [recordedBase, basePath] = [redactor.text(place.recordedBase), redactor.text(place.basePath)];
      const isNew = place.isNew === true && redactor.text(place.root ?? "") === place.root;
      this.places.set(recordedBase, { ...place, recordedBase, basePath, isNew });
      return redacted;
    } catch (error) {
      const bareUrl = url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
      this.fail(
        one,
        redactor.text(messageOf(error)),
        redactor.text(`${exchange.method.toUpperCase()} ${bareUrl}: `),
      );
      return undefined;
    }
  }

  /** Times rise from one take to the next, since a folder that is played in order is sorted by them. */
  private collect(exchanges: readonly RedactedExchange[], recording: ForeignFile): void {
    const byKey = new Map<string, PendingCassette>();
    const firstKnown = exchanges.find(({ take }) => take.recordedAt)?.take.recordedAt;
    let time = (firstKnown ? Date.parse(firstKnown) : Math.floor(statSync(recording.file).mtimeMs)) - 1;
    for (const { request, take, summary } of exchanges) {
      time = Math.max(time + 1, Date.parse(take.recordedAt ?? "") || 0);
      const key = requestKey(request);
      const cassette = { request, takes: [] };
      const pending: PendingCassette = byKey.get(key) ?? { ...recording, cassette, summary };
      pending.cassette.takes.push(
        exchanges.length > 1 ? { ...take, recordedAt: new Date(time).toISOString() } : take,
      );
      byKey.set(key, pending);
    }
    this.byFolder.set(recording.folder, [...(this.byFolder.get(recording.folder) ?? []), ...byKey.values()]);
  }
}
