import { Refusal } from "../../support/errors.js";
import { formatPath } from "../../support/json.js";
import type { Random } from "../../support/random.js";
import type { Topic } from "../topic.js";
import { type SchemaBudget, SchemaFault } from "./budget.js";
import { CHARS_PER_STEP } from "./conforms.js";
import { SchemaDocument } from "./document.js";
import type { Purpose } from "./inert.js";
import { ValueSearch } from "./search.js";

const AN_OBJECT = { type: "object" };

interface SampleOptions {
  readonly schema: unknown;
  /** Where the schema stands in the request. */
  readonly param: string;
  readonly mustBeObject: boolean;
  readonly purpose?: Purpose;
  readonly topic: Topic;
  readonly random: Random;
  readonly budget: SchemaBudget;
}

function search({ schema, mustBeObject, purpose = "data", topic, random, budget }: SampleOptions): string {
  const document = new SchemaDocument(schema, budget);
  const values = new ValueSearch(document, topic, random, purpose);
  const find = (): unknown => values.find(mustBeObject ? [schema, AN_OBJECT] : [schema]);
  const value = document.hasPatterns ? budget.timed(find) : find();
  if (value !== undefined) return JSON.stringify(value, chargeFor(budget));
  if (values.isEndless) throw new SchemaFault("recurses without end");
  const where = formatPath(values.deadEnd).slice(0, 200);
  throw new SchemaFault(`cannot be satisfied: no valid value was found${where && ` for '${where}'`}`);
}

/** A constant or a long name costs little to find, however many times it is then written out. */
function chargeFor(budget: SchemaBudget): (key: string, value: unknown) => unknown {
  return (key, value) => {
    budget.spend(1 + (key.length + (typeof value === "string" ? value.length : 0)) / CHARS_PER_STEP);
    return value;
  };
}

/**
 * JSON text that is valid for a schema, or a 400. json-schema-faker is not used: version 0.6 answers an
 * unsatisfiable or endless schema, and an overlapping `oneOf`, with an invalid value and no error.
 */
export function sampleJson(options: SampleOptions): string {
  try {
    return search(options);
  } catch (error) {
    // A RangeError is the stack running out, on a chain of thousands of references.
    if (!(error instanceof SchemaFault || error instanceof RangeError)) throw error;
    const problem = error instanceof SchemaFault ? error.message : "nests too deeply";
    throw new Refusal(400, `Invalid schema at '${options.param}': it ${problem}.`, { param: options.param });
  }
}
