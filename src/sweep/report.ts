import { inspect } from "node:util";
import type { Fault } from "../faults/index.js";
import { plural, printable } from "../support/printable.js";

const OUTCOMES = ["recovered", "raised", "wrong", "hung"] as const;
export type SweepOutcome = (typeof OUTCOMES)[number];

interface Tried {
  /** The fault that was tried. */
  readonly fault: Fault;
  /** Which request it struck: its place in `report.requests`, from 1. */
  readonly request: number;
  /** The line that sets this run up again. */
  readonly reproduce: string;
  /** Set on a finding, or an unjudged run, that the baseline accepts. */
  readonly isKnown?: boolean;
}

/** One run of the code under one fault. */
export interface SweepRun<Result = unknown> extends Tried {
  /** `recovered`, `raised`, `wrong` or `hung`. */
  readonly outcome: SweepOutcome;
  /** True if it is `wrong` or `hung`, or `raised` under a harmless fault. */
  readonly isFinding: boolean;
  /** What came of it, on one short line with secrets redacted. */
  readonly summary: string;
  /** Set if it is `wrong`, and returned. */
  readonly result?: Result;
  /** Set if it threw. */
  readonly error?: unknown;
}

/** A run that says nothing about the code. */
export interface UnjudgedRun extends Tried {
  /** Why it could not be judged. */
  readonly reason: string;
  /** How to get it judged. */
  readonly advice: string;
}

/** A finding or an unjudged run, as a baseline knows it. */
export interface Concern {
  readonly request: string;
  readonly fault: object;
  readonly outcome: SweepOutcome | "unjudged";
}

function describeFault(fault: Fault): string {
  if (fault.type === "status") return `status ${fault.status ?? 500}`;
  if (fault.type === "quirk") return `quirk ${fault.name}`;
  if (fault.type === "reframe" && fault.style) return `reframe ${fault.style}`;
  return "after" in fault ? `${fault.type} after ${fault.after}` : fault.type;
}

type ReportParts<Result> = Pick<
  SweepReport<Result>,
  "expected" | "expectedInShort" | "requests" | "runs" | "unjudged"
>;

/** What `tape.sweep` found. */
export class SweepReport<Result = unknown> {
  /** False if there is a finding, or an unjudged run, that the baseline does not accept. */
  readonly ok: boolean;
  /** The findings that the baseline does not accept. */
  readonly findings: readonly SweepRun<Result>[];
  /** The result of a clean run. */
  readonly expected: Result;
  /** That result on one short line. */
  readonly expectedInShort: string;
  /** The requests of a clean run, in words. */
  readonly requests: readonly string[];
  /** Every run that was judged. */
  readonly runs: readonly SweepRun<Result>[];
  /** The runs that say nothing about the code. */
  readonly unjudged: readonly UnjudgedRun[];

  constructor(parts: ReportParts<Result>) {
    ({
      expected: this.expected,
      expectedInShort: this.expectedInShort,
      requests: this.requests,
      runs: this.runs,
      unjudged: this.unjudged,
    } = parts);
    this.findings = this.runs.filter(({ isFinding, isKnown }) => isFinding && !isKnown);
    this.ok = this.findings.length === 0 && this.unjudged.every(({ isKnown }) => isKnown);
  }

  /** @internal */
  get concerns(): Concern[] {
    return [...this.runs.filter(({ isFinding }) => isFinding), ...this.unjudged].map((run) =>
      this.concernOf(run),
    );
  }

  /** @internal */
  accepting(isKnown: (concern: Concern) => boolean): SweepReport<Result> {
    const marked = <Run extends Tried>(run: Run): Run =>
      isKnown(this.concernOf(run)) ? { ...run, isKnown: true } : run;
    const runs = this.runs.map((run) => (run.isFinding ? marked(run) : run));
    return new SweepReport({ ...this, runs, unjudged: this.unjudged.map(marked) });
  }

  private concernOf({ request, fault, outcome }: Tried & { outcome?: SweepOutcome }): Concern {
    return { request: this.requests[request - 1] ?? "", fault, outcome: outcome ?? "unjudged" };
  }

  /** The report as people read it. */
  toString(): string {
    const counts = OUTCOMES.map(
      (outcome) => `${this.runs.filter((run) => run.outcome === outcome).length} ${outcome}`,
    );
    const known = this.runs.filter(({ isKnown }) => isKnown).length;
    const noun = known > 0 ? "new finding" : "finding";
    const verdict = `${this.findings.length === 0 ? `No ${noun}s` : plural(this.findings.length, noun)}${known > 0 ? ` (${known} known)` : ""}`;
    const unjudged = this.unjudged.filter(({ isKnown }) => !isKnown);
    const rows = [
      ...this.findings.map((run) => ({ ...run, label: run.outcome, text: run.summary })),
      ...unjudged.map((run) => ({ ...run, label: "n/a", text: run.reason })),
    ];
    const width = rows.reduce((widest, { fault }) => Math.max(widest, describeFault(fault).length), 0);
    const sections = this.requests.flatMap((label, index) => {
      const lines = rows
        .filter(({ request }) => request === index + 1)
        .flatMap((row) => [
          `  ${row.label.padEnd(6)}  ${describeFault(row.fault).padEnd(width)}  ${row.text}`,
          `          ${row.reproduce}`,
        ]);
      return lines.length > 0 ? ["", `Request ${index + 1}: ${label}`, ...lines] : [];
    });
    const scale = `${plural(this.runs.length, "run")} over ${plural(this.requests.length, "request")}`;
    const rest = this.unjudged.length > 0 ? ` ${this.unjudged.length} more could not be judged.` : "";
    const head = [`${verdict} in ${scale}: ${counts.join(", ")}.${rest}`];
    if (this.findings.length > 0) head.push(`With no fault it gave ${this.expectedInShort}`);
    if (unjudged.length > 0) {
      head.push(
        `The sweep fails on ${plural(unjudged.length, "unjudged run")}, which a baseline can accept.`,
        ...new Set(unjudged.map(({ advice }) => advice)),
      );
    }
    return [...head, ...sections].map(printable).join("\n");
  }

  /** The report as data. Results and errors can be anything, so only their summaries are in it. */
  toJSON(): object {
    const { ok, requests, unjudged } = this;
    return { ok, requests, runs: this.runs.map(({ result, error, ...run }) => run), unjudged };
  }

  [inspect.custom](): string {
    return this.toString();
  }
}
