import type { LogEntry } from "../log/log-entry.js";
import type { FixedReply } from "../scopes/rule.js";
import type { Call } from "../sources/call.js";
import { type Placement, place } from "./placement.js";
import type { Step } from "./steps.js";
import { transcriptOf } from "./transcript.js";

/** A client that asks this often has not taken the clean answer, and would go on for ever. */
const MOST_ANSWERS_OF_A_STEP = 5;

/** Where a run left the clean one, and how. */
export interface Departure {
  readonly kind: Exclude<Placement["kind"], "step">;
  /** Which of its requests, from 1. */
  readonly request: number;
}

/**
 * Keeps a run on the clean one after its fault. A correct retry has a new body, which no cassette holds,
 * and a script would give it the wrong step.
 */
export class Guide {
  departure: Departure | undefined;
  private readonly placed = new Map<LogEntry, Step>();
  private readonly replies = new WeakMap<Call, FixedReply>();
  private requests = 0;

  constructor(
    private readonly steps: readonly Step[],
    /** The request that the fault has struck, once it has. */
    private readonly struckEntry: () => LogEntry | undefined,
  ) {}

  /** Call it as each request arrives. */
  follow(entry: LogEntry): void {
    const { call } = entry;
    this.requests++;
    if (!call.prompt || this.departure) return;
    const struckEntry = this.struckEntry();
    const struck = struckEntry && this.placed.get(struckEntry);
    const entriesAt = (step: Step | undefined): LogEntry[] =>
      [...this.placed].flatMap(([other, own]) => (own === step ? other : []));
    const placement = place(transcriptOf(call.prompt), {
      steps: this.steps,
      struck,
      isMended: entriesAt(struck).some(({ id }) => id > (struckEntry?.id ?? Infinity)),
      isAnswered: (step) => entriesAt(step).some(({ isWithheld }) => !isWithheld),
    });
    if (placement.kind === "step" && entriesAt(placement.step).length < MOST_ANSWERS_OF_A_STEP) {
      this.placed.set(entry, placement.step);
      if (struckEntry) this.replies.set(call, placement.step.replyTo(call));
    } else if (struckEntry) {
      this.departure = {
        kind: placement.kind === "step" ? "unknown" : placement.kind,
        request: this.requests,
      };
    }
  }

  replyTo(call: Call): FixedReply | undefined {
    return this.replies.get(call);
  }
}
