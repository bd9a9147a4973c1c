import * as z from "zod";
import { TapeError } from "../support/errors.js";
import { tryParse } from "../support/json.js";
import { lazy } from "../support/lazy.js";
import { validate } from "../support/validate.js";
import * as catalogue from "./catalogue.js";
import type { PlacedKind, WholeKind } from "./kind.js";

type KindSchema = ReturnType<(typeof catalogue)[keyof typeof catalogue]["schema"]>;

const TYPES = Object.keys(catalogue).sort().join(", ");

export const faultSchema = lazy(() =>
  z.discriminatedUnion(
    "type",
    Object.values(catalogue).map(({ schema }) => schema()) as [KindSchema, ...KindSchema[]],
    { error: `expected a fault whose type is one of ${TYPES}` },
  ),
);

export type Fault = z.infer<ReturnType<typeof faultSchema>>;

export function kindOf(fault: Fault): WholeKind | PlacedKind {
  const kinds: Record<Fault["type"], WholeKind | PlacedKind> = catalogue;
  return kinds[fault.type];
}

/** Takes a fault, a bare type, an array of those, or the JSON of any of them. */
export function parseFaults(input: unknown, subject: string): Fault[] {
  const value = typeof input === "string" ? readText(input.trim(), subject) : input;
  if (!Array.isArray(value)) return [parseFault(value, subject)];
  return Array.from(value, (item, index) => parseFault(item, `${subject}[${index}]`));
}

function readText(text: string, subject: string): unknown {
  if (!/^["[{]/.test(text)) return text;
  const value = tryParse(text);
  if (value !== undefined) return value;
  throw new TapeError(`${subject}: not valid JSON; write a type, or as in {"type":"error","after":3}`);
}

function parseFault(value: unknown, subject: string): Fault {
  return validate(faultSchema(), typeof value === "string" ? { type: value } : value, subject);
}
