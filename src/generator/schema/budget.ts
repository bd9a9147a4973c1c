import { codeOf } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { within } from "../../support/pattern.js";

const MOST_PATTERN_MS = 1000;

/** A schema that is given up on. The message follows "it". */
export class SchemaFault extends Error {}

/** The work that one answer may spend on its schemas, however many choices and calls it has. */
export class SchemaBudget {
  private steps = LIMITS.schemaSteps;
  private patternMs = MOST_PATTERN_MS;

  spend(steps = 1): void {
    this.steps -= steps;
    if (this.steps < 0) throw new SchemaFault("demands a value that is too large, or too hard to find");
  }

  /** A regular expression can backtrack for years, and only a `vm` timeout can interrupt it. */
  timed<Result>(work: () => Result): Result {
    const start = performance.now();
    try {
      return within(Math.max(Math.ceil(this.patternMs), 1), work);
    } catch (error) {
      if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new SchemaFault("has a pattern that takes too long to match");
    } finally {
      this.patternMs -= performance.now() - start;
    }
  }
}
