import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { LogEntry } from "../log/log-entry.js";
import { Groups } from "../support/groups.js";
import { inSlices } from "../support/slices.js";
import type { Digest, Digester } from "./conversation/digest.js";
import { type Link, linkAll, positionOf } from "./conversation/links.js";
import { attemptOf, readEntry } from "./logged-attempt.js";
import { rowOf } from "./rows.js";
import type { AnswerView, AttemptView, Feed, RequestRow } from "./views.js";

/** The list waits this long for answers to be read. One that takes longer follows in a later row. */
const PATIENCE_MS = 200;

/** What is known of one log entry. */
interface Known {
  readonly entry: LogEntry;
  readonly digest: Digest;
  /** Set once the response has ended. */
  reading?: Promise<void>;
  answer?: AnswerView | undefined;
  /** How many entries its scope had when it was linked. Unset while it must be linked anew. */
  linkedAmong?: number | undefined;
  link?: Link;
  row?: RequestRow;
  revision: number;
}

export type ListedRequest = Required<Pick<Known, "entry" | "link" | "row" | "revision">>;

function rangesOf(listed: readonly ListedRequest[]): Feed["held"] {
  const ranges: Feed["held"] = [];
  for (const { id } of listed.map(({ entry }) => entry)) {
    const last = ranges.at(-1);
    if (last?.[1] === id - 1) last[1] = id;
    else ranges.push([id, id]);
  }
  return ranges;
}

/** A light row for each log entry, which each reader is sent again only when it changes. */
export class RequestFeed {
  /** A page left open over a restart holds a cursor, and ids, of the earlier run. */
  private readonly run = randomBytes(4).toString("hex");
  private readonly known = new WeakMap<LogEntry, Known>();
  private revision = 0;
  private lastUpdate: Promise<unknown> = Promise.resolve();
  private lastReading: Promise<void> = Promise.resolve();

  constructor(private readonly digester: Digester) {}

  async changes(entriesOf: () => LogEntry[], since: string): Promise<Omit<Feed, "scope">> {
    const listed = await this.list(entriesOf);
    const [run, revision] = since.split(".");
    const seen = run === this.run ? Number(revision) || 0 : 0;
    const rows = listed.filter((one) => one.revision > seen).map(({ row }) => row);
    return { run: this.run, cursor: `${this.run}.${this.revision}`, held: rangesOf(listed), rows };
  }

  /** Updates take turns, or one reader's cursor could pass a row that only another's update has seen. */
  list(entriesOf: () => LogEntry[]): Promise<ListedRequest[]> {
    const update = this.lastUpdate.then(() => this.update(entriesOf()));
    this.lastUpdate = update.catch(() => {});
    return update;
  }

  /** The same, with the answer of every request that has ended. */
  async listWhole(entriesOf: () => LogEntry[]): Promise<ListedRequest[]> {
    await this.list(entriesOf);
    await this.lastReading;
    return this.list(entriesOf);
  }

  private async update(entries: readonly LogEntry[]): Promise<ListedRequest[]> {
    const scopes = new Groups<string, Known>();
    await inSlices(entries, (entry) => scopes.add(entry.scope, this.knownOf(entry)));
    const all = entries.map((entry) => this.knownOf(entry));
    const ended = all.filter(({ entry, reading }) => !reading && entry.outcome !== "streaming");
    for (const known of ended.reverse()) this.readAnswer(known);
    if (ended.length > 0)
      await Promise.race([this.lastReading, sleep(PATIENCE_MS, undefined, { ref: false })]);
    for (const group of scopes.values()) await this.updateScope([...group]);
    return all as ListedRequest[];
  }

  private knownOf(entry: LogEntry): Known {
    let known = this.known.get(entry);
    if (known) return known;
    const { id, scope, call, redactor } = entry;
    // Only the stored request keeps every digit of a long number, so it is read unless it lacks the history.
    const recalled = call.recalled && call.prompt;
    const digest = this.digester.digest(
      String(id),
      scope,
      { request: call.content.stored, operation: call.operation },
      redactor,
      recalled,
    );
    known = { entry, digest, revision: 0 };
    this.known.set(entry, known);
    return known;
  }

  /** One at a time, so that a request that is being looked at need not wait behind them all. */
  private readAnswer(known: Known): void {
    known.linkedAmong = undefined;
    known.reading = this.lastReading.then(async () => {
      if (!known.entry.slot) return;
      known.answer = (await readEntry(known.entry, false).catch(() => undefined))?.answer;
      known.linkedAmong = undefined;
    });
    this.lastReading = known.reading;
  }

  private async updateScope(group: readonly Known[]): Promise<void> {
    const mustLink = group.some(({ linkedAmong }) => linkedAmong !== group.length);
    const changed = group.filter(({ linkedAmong, reading }) => linkedAmong === undefined || !reading);
    for (const known of group) known.linkedAmong = group.length;
    await inSlices(changed, ({ digest, entry, answer }) => {
      digest.attempts = [attemptOf(entry, answer)];
    });
    if (mustLink) {
      const links = await linkAll(
        group.map(({ digest }) => digest),
        true,
      );
      for (const [index, link] of links.entries()) (group[index] as Known).link = link;
    }
    await inSlices(mustLink ? group : changed, (known) => this.updateRow(known));
  }

  private updateRow(known: Known): void {
    const { entry, digest, link } = known;
    const attempt = digest.attempts[0]?.view as AttemptView;
    const row = {
      ...rowOf(digest, attempt, positionOf(link as Link)),
      id: entry.id,
      scope: known.row?.scope ?? entry.redactor.text(entry.scope),
      source: attempt.source,
      outcome: attempt.totalMs === undefined ? "streaming" : entry.outcome,
      startedAt: attempt.startedAt as string,
      faults: attempt.faults.map(({ type }) => type),
    };
    if (JSON.stringify(row) !== JSON.stringify(known.row))
      Object.assign(known, { row, revision: ++this.revision });
  }
}
