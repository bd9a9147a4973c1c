import { randomUUID } from "node:crypto";
import { inSlices } from "../../core/slices.js";
import type { LogEntry } from "../../log/log-entry.js";
import { type Heading, headingOf, tokensPerSecond } from "./rows.js";
import type { Feed, RequestRow } from "./views.js";

interface Known {
  readonly heading: Heading & Pick<RequestRow, "scope">;
  readonly row: RequestRow;
  readonly revision: number;
}

export function elapsedOf({ totalMs, startedAt }: Pick<RequestRow, "totalMs" | "startedAt">): number {
  return totalMs ?? Date.now() - Date.parse(startedAt);
}

function rangesOf(entries: readonly LogEntry[]): Feed["held"] {
  const ranges: Feed["held"] = [];
  for (const { id } of entries) {
    const last = ranges.at(-1);
    if (last?.[1] === id - 1) last[1] = id;
    else ranges.push([id, id]);
  }
  return ranges;
}

/** A light row for each log entry. An ended request's is made once, and sent to each reader once. */
export class RequestFeed {
  /** A page left open over a restart holds a cursor of the earlier run. */
  private readonly run = randomUUID();
  private readonly known = new WeakMap<LogEntry, Known>();
  private revision = 0;

  async changes(entries: readonly LogEntry[], since: string): Promise<Omit<Feed, "scope">> {
    await inSlices(entries, (entry) => this.rowOf(entry));
    const [run, revision] = since.split(".");
    const seen = run === this.run ? Number(revision) || 0 : 0;
    const rows = entries.flatMap((entry) => {
      const known = this.known.get(entry) as Known;
      return known.revision > seen ? [known.row] : [];
    });
    return { cursor: `${this.run}.${this.revision}`, held: rangesOf(entries), rows };
  }

  rowOf(entry: LogEntry): RequestRow {
    const known = this.known.get(entry);
    if (known && known.row.outcome !== "streaming") return known.row;
    const heading = known?.heading ?? this.headingOf(entry);
    const { id, source, status, outcome, events, tokens, timings } = entry;
    const { startedAt, firstTokenMs, totalMs } = timings;
    const row = {
      ...{ id, ...heading, source, status, outcome, events, tokens, startedAt, firstTokenMs, totalMs },
      tokensPerSecond: tokensPerSecond(tokens, firstTokenMs, elapsedOf(timings)),
      faults: entry.fired.map(({ fault }) => fault.type),
    };
    this.known.set(entry, { heading, row, revision: ++this.revision });
    return row;
  }

  private headingOf({ call, redactor, scope }: LogEntry): Known["heading"] {
    return { ...headingOf(call.content.stored, redactor), scope: redactor.text(scope) };
  }
}
