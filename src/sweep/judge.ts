import { messageOf } from "../core/errors.js";
import { shortened } from "../core/printable.js";
import { isHarmless } from "../faults/harmless.js";
import type { Fault } from "../faults/index.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Attempt } from "./attempt.js";
import type { Comparison } from "./options.js";
import { isEndless } from "./plans.js";
import { contrast, PREVIEW_WIDTH } from "./preview.js";
import type { SweepRun } from "./report.js";

export interface Standard<Result> {
  readonly expected: Result;
  readonly isSame: Comparison<Result>;
  readonly redactor: Redactor;
}

type Judgement<Result> =
  Omit<SweepRun<Result>, "fault" | "request" | "reproduce"> | { readonly reason: string };

export async function judge<Result>(
  fault: Fault,
  { ending, entries, hasStruck }: Attempt<Result>,
  { expected, isSame, redactor }: Standard<Result>,
): Promise<Judgement<Result>> {
  if (!hasStruck) return { reason: "the fault never struck" };
  if (ending.how === "hung") {
    const summary = isEndless(fault) ? "did not give up in time" : "still running at the deadline";
    return { outcome: "hung", isFinding: true, summary };
  }
  const arrivesWhole = isHarmless(fault) && !isEndless(fault);
  if (ending.how === "threw") {
    if (entries.some(({ source }) => source === "miss"))
      return { reason: "it went on to a request that has no cassette or rule" };
    const message = shortened(redactor.text(messageOf(ending.error)), PREVIEW_WIDTH);
    const summary = arrivesWhole ? `on a harmless fault: ${message}` : message;
    return { outcome: "raised", isFinding: arrivesWhole, summary, error: ending.error };
  }
  const { result } = ending;
  if (await isSame(expected, result, { isHarmless: arrivesWhole }))
    return { outcome: "recovered", isFinding: false, summary: "the same result" };
  return {
    outcome: "wrong",
    isFinding: true,
    summary: `gave ${contrast(result, expected, redactor)}`,
    result,
  };
}
