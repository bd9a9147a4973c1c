import { readFileSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { codeOf, messageOf, TapeError } from "../core/errors.js";
import { canonicalJson } from "../core/json.js";
import { decodeText, parseJson } from "../core/json-text.js";
import { lazy } from "../core/lazy.js";
import { validate } from "../core/validate.js";
import type { SweepReport, SweepRun } from "./report.js";

/** The findings that a team knows of, and accepts for now. */
export const baselineSchema = lazy(() =>
  z.strictObject({
    findings: z.array(
      z.strictObject({
        request: z.string().describe("As the report names it."),
        fault: z.looseObject({ type: z.string() }),
        outcome: z.enum(["raised", "wrong", "hung"]),
        note: z.string().optional().describe("Free text, for people."),
      }),
    ),
  }),
);

export type Baseline = z.infer<ReturnType<typeof baselineSchema>>;
type Finding = Pick<SweepRun, "outcome"> & { readonly request: string; readonly fault: object };

const keyOf = ({ request, fault, outcome }: Finding): string => canonicalJson([request, fault, outcome]);

/** Whether a finding is in the baseline. */
export function knownIn({ findings }: Baseline): (finding: Finding) => boolean {
  const keys = new Set(findings.map(keyOf));
  return (finding) => keys.has(keyOf(finding));
}

export function readBaseline(path: string, mayBeMissing: boolean): Baseline {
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

/** Keeps the notes on findings that are still there. */
export function writeBaseline<Result>(
  path: string,
  { runs, requests }: SweepReport<Result>,
  old: Baseline,
): Baseline {
  const notes = new Map(old.findings.map((finding) => [keyOf(finding), finding.note]));
  const findings = runs.flatMap(({ isFinding, request, fault, outcome }) => {
    if (!isFinding || outcome === "recovered") return [];
    const finding = { request: requests[request - 1] ?? "", fault, outcome };
    return { ...finding, note: notes.get(keyOf(finding)) };
  });
  writeFileSync(path, `${JSON.stringify({ findings }, null, 2)}\n`);
  return { findings };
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
  const report = await sweep();
  return report.accepting(knownIn(updateBaseline ? writeBaseline(path, report, old) : old));
}
