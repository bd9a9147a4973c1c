import * as z from "zod";
import { type Fault, parseFaults } from "../faults/index.js";
import type { FaultInput } from "../scopes/rule.js";
import { COMMON_SETTINGS } from "../scopes/settings.js";
import { lazy } from "../support/lazy.js";
import { validate } from "../support/validate.js";
import { PLANS } from "./plans.js";

export const DEFAULT_CONCURRENCY = 16;
export const DEFAULT_DEADLINE_MS = 10_000;

/** `isHarmless` is true where the whole answer arrived, so that a reported failure is no excuse. */
export type ResultCheck<Result> = (
  expected: Result,
  actual: Result,
  run: { readonly isHarmless: boolean },
) => boolean | Promise<boolean>;

export interface SweepOptions<Result = unknown> {
  /** Whether a run's result is as good as the clean one. Its third argument's `isHarmless` says that the whole answer arrived. Default: deep equality. */
  readonly compare?: ResultCheck<Result>;
  /** How much longer than a clean run a run may take before it is `hung`. Such a run is tried once more, so that a busy moment makes no finding. Default: 10 s. */
  readonly deadlineMs?: number;
  /** How soon the code should give up on a response that has stopped. Only with this are endless stalls tried. Default: none is. */
  readonly giveUpMs?: number;
  /** How many runs are open at once. Default: 16. */
  readonly concurrency?: number;
  /** Tries only these. A type is tried at each position, and an object exactly as it is. Default: all that a client could detect. */
  readonly faults?: readonly FaultInput[];
  /** The types to leave out. Default: none. */
  readonly skip?: readonly Fault["type"][];
  /** Where in a stream each fault is tried. Default: `telling`, the few places in a stream where clients behave differently. */
  readonly positions?: "telling" | "every";
  /** How fast the runs' responses play. Default: `max`. */
  readonly speed?: number | "max";
  /** A file of known findings. They are accepted, and only new ones make the report fail. Default: none. */
  readonly baseline?: string | undefined;
  /** Writes this sweep's findings into that file, and keeps any `note` that you have added to one. Default: false. */
  readonly updateBaseline?: boolean | undefined;
  /** Called once the runs are planned, and as each one ends. Default: none. */
  readonly onProgress?: (progress: { done: number; total: number; findings: number }) => void;
  /** Stops the sweep, which then rejects. Default: none. */
  readonly signal?: AbortSignal;
}

const callback = lazy(() => z.custom((value) => typeof value === "function", "must be a function"));
export const faultTypeSchema = lazy(() => z.enum(Object.keys(PLANS) as Fault["type"][]));

/** Those that are data, and so can be given over HTTP. */
export const plainOptionsSchema = lazy(() =>
  z
    .strictObject({
      deadlineMs: z.number().positive(),
      giveUpMs: z.number().positive(),
      concurrency: z.int().positive().max(1000),
      faults: z.array(z.unknown()).min(1),
      skip: z.array(faultTypeSchema()),
      positions: z.enum(["telling", "every"]),
      speed: COMMON_SETTINGS.speed(),
    })
    .partial(),
);

const optionsSchema = lazy(() =>
  plainOptionsSchema()
    .extend({
      compare: callback(),
      baseline: z.string(),
      updateBaseline: z.boolean(),
      onProgress: callback(),
      signal: z.instanceof(AbortSignal),
    })
    .partial(),
);

/** Throws a `TapeError` that names the option at fault. */
export function checkOptions(options: unknown): void {
  for (const fault of validate(optionsSchema(), options, "sweep").faults ?? []) {
    if (typeof fault === "string") validate(faultTypeSchema(), fault, "sweep: faults");
    else parseFaults(fault, "sweep: faults");
  }
}
