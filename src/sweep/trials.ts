import { type Fault, suits } from "../faults/index.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Aim } from "../scopes/fault-queue.js";
import type { ScopeSettings } from "../scopes/settings.js";
import { TapeError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import type { SweepOptions } from "./options.js";
import { type Outline, outlineOf } from "./outline.js";
import { PLANS } from "./plans.js";
import { aimAt } from "./targets.js";

const HEARTBEAT_MS = 10;

/** One fault, and the one request that it strikes. */
export interface Trial {
  readonly fault: Fault;
  readonly aim: Aim;
  /** Counted from 1, in the order of the first clean run. */
  readonly request: number;
  readonly provider: string;
  /** How many events the clean response had. */
  readonly events: number;
  /** Whether a retry that holds the start of the answer gets only the rest. */
  readonly continues?: boolean;
}

type Choices = Pick<SweepOptions, "faults" | "skip" | "positions" | "giveUpMs">;

function faultsFor(outline: Outline, { faults, skip = [], positions, giveUpMs }: Choices): Fault[] {
  const wishes = { isEveryEvent: positions === "every", triesEndless: giveUpMs !== undefined };
  const chosen =
    faults?.flatMap((given) => (typeof given === "string" ? PLANS[given].faults(outline, wishes) : given)) ??
    Object.values(PLANS).flatMap((plan) =>
      plan.isDefault?.(outline) === false ? [] : plan.faults(outline, wishes),
    );
  const target = {
    format: outline.format,
    isStream: outline.isStream,
    isLive: false,
    isSocket: outline.isSocket,
  };
  return chosen.filter((fault) => !skip.includes(fault.type) && suits([fault], target));
}

/** The runs to make, given the requests of two clean ones. */
export function planTrials(
  first: readonly LogEntry[],
  second: readonly LogEntry[],
  choices: Choices,
): Trial[] {
  const trials: Trial[] = [];
  for (const [index, entry] of first.entries()) {
    const { provider, events } = entry;
    const target = { aim: aimAt(entry, first, second), request: index + 1, provider, events };
    for (const fault of faultsFor(outlineOf(entry), choices)) trials.push({ fault, ...target });
    if (trials.length > LIMITS.sweepRuns)
      throw new TapeError(
        `cannot sweep: it would take over ${LIMITS.sweepRuns} runs; choose fewer faults or positions`,
      );
  }
  if (trials.length === 0)
    throw new TapeError("cannot sweep: none of the chosen faults suits these requests");
  return trials;
}

/** Quickens heartbeats where the fault has them, so that a short stall holds a few. */
export function heartbeatsFor(fault: Fault, providers: readonly string[]): ScopeSettings {
  if (fault.type !== "stall" || !fault.heartbeats) return {};
  return { providers: Object.fromEntries(providers.map((name) => [name, { heartbeatMs: HEARTBEAT_MS }])) };
}

/**
 * A damaged answer leads to requests that no cassette has. A strict 404 there would make
 * code that carried on with half an answer look as if it had raised.
 */
export const UNDER_FAULT: ScopeSettings = { strict: false };
