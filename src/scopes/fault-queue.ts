import * as z from "zod";
import { type Fault, parseFaults } from "../faults/index.js";
import type { Call } from "../sources/call.js";
import { TapeError } from "../support/errors.js";
import { isObject } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { LIMITS } from "../support/limits.js";
import { validate } from "../support/validate.js";
import { type Conditions, meets } from "./conditions.js";
import { parseWhen, type Rule } from "./rule.js";

const FINGERPRINT_LENGTH = 8;

export const aimSchema = lazy(() =>
  z.object({
    nth: z
      .int()
      .positive()
      .optional()
      .describe(
        "Which of the matching requests from now on, from 1. Default: the next one that the fault can work on.",
      ),
    fingerprint: z
      .string()
      .length(FINGERPRINT_LENGTH)
      .optional()
      .describe(
        "Stands for the request's whole content. A sweep prints it where nothing else tells requests apart. Default: any.",
      ),
  }),
);

/** A rule's conditions, and two more that single out one request. */
export type Aim = Conditions & z.input<ReturnType<typeof aimSchema>>;

/** It leaves out what matching is told to ignore or mask. */
export function fingerprintOf({ shape }: Call): string {
  return shape.identity.slice(0, FINGERPRINT_LENGTH);
}

/** Faults that wait for one request. */
export interface QueuedFault {
  readonly id: number;
  readonly faults: readonly Fault[];
  readonly when: Rule["when"];
  /** `any` also strikes a request of a scope below. */
  readonly reach: "own" | "any";
  readonly fingerprint: string | undefined;
  /** Set if it singles a request out, and so does not wait in line: how many more must match. */
  nth: number | undefined;
  target?: Call;
}

/** One scope's queued faults. A request takes the first in line that suits it, and any that single it out. */
export class FaultQueue {
  private static lastId = 0;
  private waiting: QueuedFault[] = [];

  constructor(
    private readonly parent: () => FaultQueue | undefined,
    private readonly checkProvider: (name: string, subject: string) => void,
  ) {}

  /** Throws a `TapeError` that names `subject` and the field at fault. */
  add(fault: unknown, aim: unknown, subject: string, reach: QueuedFault["reach"] = "own"): QueuedFault {
    if (this.waiting.length >= LIMITS.rulesPerScope) {
      throw new TapeError(`a scope holds at most ${LIMITS.rulesPerScope} queued faults`);
    }
    const faults = parseFaults(fault, subject);
    const isCounted = isObject(aim) && (aim.nth ?? aim.fingerprint) !== undefined;
    const { nth, fingerprint, ...conditions } = isCounted
      ? validate(aimSchema().loose(), aim, subject, ["when"])
      : {};
    const when = parseWhen(isCounted ? conditions : aim, subject);
    if (typeof when === "object" && when.provider)
      this.checkProvider(when.provider, `${subject}: when.provider`);
    const queued = {
      id: ++FaultQueue.lastId,
      faults,
      when,
      reach,
      fingerprint,
      nth: isCounted ? (nth ?? 1) : undefined,
    };
    this.waiting.push(queued);
    return queued;
  }

  get own(): readonly QueuedFault[] {
    return this.waiting;
  }

  /** All that can strike this scope, in the order in which they would. */
  get all(): readonly QueuedFault[] {
    const inherited = this.parent()?.all.filter(({ reach }) => reach === "any");
    return inherited?.length ? [...this.waiting, ...inherited] : this.waiting;
  }

  /** One of `all`, or all of this scope's own. Returns whether there was any. */
  remove(id?: number): boolean {
    const before = this.waiting.length;
    this.waiting = this.waiting.filter((queued) => id !== undefined && queued.id !== id);
    if (this.waiting.length < before) return true;
    return this.all.some((queued) => queued.id === id) && this.parent()?.remove(id) === true;
  }

  /** Counts a request as it arrives, whatever then becomes of it. */
  count(call: Call): void {
    for (const queued of this.all) {
      const { nth, fingerprint, when } = queued;
      if (!nth || (fingerprint && fingerprint !== fingerprintOf(call)) || !meets(when, call)) continue;
      queued.nth = nth - 1;
      if (nth === 1) queued.target = call;
    }
  }

  /** Those for this request. They stay in the queue until they are removed. */
  select(call: Call, suits: (faults: readonly Fault[]) => boolean): QueuedFault[] {
    const { all } = this;
    const next = all.find(({ nth, when, faults }) => nth === undefined && meets(when, call) && suits(faults));
    return all.filter((queued) => queued === next || queued.target === call);
  }

  problems(): string[] {
    return this.waiting.map(({ faults }) => `No request met the fault ${JSON.stringify(faults)}.`);
  }
}
