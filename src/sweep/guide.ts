import { transcriptOf } from "../conversation/transcript.js";
import type { LogEntry } from "../log/log-entry.js";
import type { FixedReply } from "../scopes/rule.js";
import type { Call } from "../sources/call.js";
import { type Placement, place } from "./placement.js";
import type { CleanRequest } from "./steps.js";

/** A client that asks this often has not taken the clean answer, and would go on for ever. */
const MOST_ANSWERS_OF_A_STEP = 5;

/** Where a run left the clean one, and how. */
export interface Departure {
  readonly kind: Exclude<Placement["kind"], "step">;
  /** Which of its requests, from 1. */
  readonly request: number;
  /** A tool call in that request which the clean run never made. */
  readonly strayCall: string | undefined;
}

/**
 * Keeps a run on the clean one after its fault. A correct retry has a new body, which no cassette holds,
 * and a script would give it the wrong step.
 */
export class Guide {
  departure: Departure | undefined;
  /** Whether a request held the start of its answer, and so may have wanted only the rest. */
  couldContinue = false;
  private readonly placed = new Map<LogEntry, CleanRequest>();
  private readonly replies = new WeakMap<Call, FixedReply>();
  private requests = 0;

  constructor(
    private readonly steps: readonly CleanRequest[],
    /** The request that the fault has struck, once it has. */
    private readonly struckEntry: () => LogEntry | undefined,
    /** Whether such a request gets only the rest. */
    private readonly continues: boolean,
  ) {}

  /** Call it as each request arrives. */
  follow(entry: LogEntry): void {
    const { call } = entry;
    this.requests++;
    if (!call.prompt || this.departure) return;
    // How much of an interrupted answer a conversation keeps depends on timing, so only the result can be judged.
    if ([entry, ...this.steps.map((step) => step.entry)].some(({ connection }) => connection?.wasInterrupted))
      return;
    const struckEntry = this.struckEntry();
    const struck = struckEntry && this.placed.get(struckEntry);
    const entriesAt = (step: CleanRequest | undefined): LogEntry[] =>
      [...this.placed].flatMap(([other, own]) => (own === step ? other : []));
    const sent = transcriptOf(call.prompt);
    const placement = place(sent, {
      steps: this.steps,
      struck,
      isMended: entriesAt(struck).some(({ id }) => id > (struckEntry?.id ?? Infinity)),
      isAnswered: (step) => entriesAt(step).some(({ isWithheld }) => !isWithheld),
    });
    if (placement.kind === "step" && entriesAt(placement.step).length < MOST_ANSWERS_OF_A_STEP) {
      this.placed.set(entry, placement.step);
      if (!struckEntry) return;
      const rest = placement.step === struck ? struck.restAfter(sent) : undefined;
      this.couldContinue ||= rest !== undefined;
      this.replies.set(call, placement.step.replyTo(call, sent, this.continues ? rest : undefined));
    } else if (struckEntry) {
      this.departure = {
        kind: placement.kind === "step" ? "unknown" : placement.kind,
        request: this.requests,
        strayCall: sent.find(
          ({ kind, text }) =>
            kind === "call" &&
            !this.steps.some(({ transcript }) => transcript.some((own) => own.text === text)),
        )?.text,
      };
    }
  }

  replyTo(call: Call): FixedReply | undefined {
    return this.replies.get(call);
  }
}
