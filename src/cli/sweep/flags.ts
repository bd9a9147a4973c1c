import type { Fault } from "../../faults/index.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { validate } from "../../support/validate.js";
import { faultTypeSchema, type SweepOptions } from "../../sweep/options.js";
import type { Flags } from "../flags.js";

export interface SweepFlags extends Flags {
  readonly deadlineMs?: string;
  readonly giveUpMs?: string;
  readonly concurrency?: string;
  readonly only?: string;
  readonly skip?: string;
  readonly everyEvent?: boolean;
  readonly ignore?: string[];
  readonly baseline?: string;
  readonly updateBaseline?: boolean;
  readonly json?: boolean;
  readonly once?: string;
  readonly request?: string;
}

function countIn(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new TapeError(`${flag}: must be a whole number above 0`);
  return Number(text);
}

function typesIn(text: string | undefined, flag: string): Fault["type"][] | undefined {
  return text?.split(",").map((type) => validate(faultTypeSchema(), type.trim(), flag));
}

function comparisonOf(ignored: readonly string[]): (expected: string, actual: string) => boolean {
  const patterns = ignored.map((source) => {
    try {
      return new RegExp(source, "gm");
    } catch (error) {
      throw new TapeError(`--ignore: ${messageOf(error)}`);
    }
  });
  const masked = (text: string): string =>
    patterns.reduce((rest, pattern) => rest.replace(pattern, ""), text);
  return (expected, actual) => masked(expected) === masked(actual);
}

export function optionsFrom(flags: SweepFlags): SweepOptions<string> {
  return {
    compare: comparisonOf(flags.ignore ?? []),
    deadlineMs: countIn(flags.deadlineMs, "--deadline-ms"),
    giveUpMs: countIn(flags.giveUpMs, "--give-up-ms"),
    concurrency: countIn(flags.concurrency, "--concurrency") ?? 1,
    faults: typesIn(flags.only, "--only"),
    skip: typesIn(flags.skip, "--skip"),
    positions: flags.everyEvent ? "every" : "telling",
  };
}
