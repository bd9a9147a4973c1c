import { readFileSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { codeOf, messageOf, TapeError } from "../support/errors.js";
import { canonicalJson } from "../support/json.js";
import { decodeText, parseJson } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { validate } from "../support/validate.js";
import type { Concern, SweepReport } from "./report.js";

/** The findings and unjudged runs that a team knows of, and accepts for now. */
export const baselineSchema = lazy(() =>
  z.strictObject({
    findings: z.array(
      z.strictObject({
        request: z.string().describe("As the report names it."),
        fault: z.looseObject({ type: z.string() }),
        outcome: z.enum(["raised", "wrong", "hung", "unjudged"]),
        note: z.string().optional().describe("Free text, for people."),
      }),
    ),
  }),
);

export type Baseline = z.infer<ReturnType<typeof baselineSchema>>;

const keyOf = ({ request, fault, outcome }: Concern): string => canonicalJson([request, fault, outcome]);

/** The report as a baseline accepts it, and that baseline. An updated one keeps the notes on what is still there. */
export function underBaseline<Result>(
  report: SweepReport<Result>,
  old: Baseline,
  isUpdate: boolean,
): { report: SweepReport<Result>; baseline: object } {
  const notes = new Map(old.findings.map((finding) => [keyOf(finding), finding.note]));
  if (!isUpdate) return { report: report.accepting((concern) => notes.has(keyOf(concern))), baseline: old };
  const findings = report.concerns.map((concern) => ({ ...concern, note: notes.get(keyOf(concern)) }));
  return { report: report.accepting(() => true), baseline: { findings } };
}

function readBaseline(path: string, mayBeMissing: boolean): Baseline {
  let data: unknown;
  try {
    data = parseJson(decodeText(readFileSync(path))).value;
  } catch (error) {
    if (codeOf(error) !== "ENOENT")
      throw new TapeError(`cannot read the baseline ${path}: ${messageOf(error)}`);
    if (mayBeMissing) return { findings: [] };
    throw new TapeError(
      `there is no baseline ${path}; to write it, sweep once with --update-baseline (updateBaseline in code)`,
    );
  }
  return validate(baselineSchema(), data, path);
}

/** Runs a sweep against the baseline in a file, if there is one, and rewrites that file if asked to. */
export async function withBaseline<Result>(
  {
    baseline: path,
    updateBaseline = false,
  }: { readonly baseline?: string | undefined; readonly updateBaseline?: boolean | undefined },
  sweep: () => Promise<SweepReport<Result>>,
): Promise<SweepReport<Result>> {
  if (path === undefined && updateBaseline)
    throw new TapeError("sweep: updating a baseline needs the baseline's file");
  if (path === undefined) return sweep();
  const old = readBaseline(path, updateBaseline);
  const { report, baseline } = underBaseline(await sweep(), old, updateBaseline);
  if (updateBaseline) writeFileSync(path, `${JSON.stringify(baseline, null, 2)}\n`);
  return report;
}
