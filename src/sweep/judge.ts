import { isDeepStrictEqual } from "node:util";
import type { Fault } from "../faults/index.js";
import { isHarmless } from "../faults/index.js";
import type { Redactor } from "../redaction/redactor.js";
import { messageOf } from "../support/errors.js";
import { shortened } from "../support/printable.js";
import type { Attempt } from "./attempt.js";
import { differenceOf, PREVIEW_WIDTH } from "./difference.js";
import type { Departure } from "./guide.js";
import type { ResultCheck } from "./options.js";
import { isEndless } from "./plans.js";
import type { SweepRun, UnjudgedRun } from "./report.js";

export interface Standard<Result> {
  readonly expected: Result;
  readonly isSame: ResultCheck<Result>;
  /** What stands for a result in a report. */
  readonly show: (result: Result) => unknown;
  readonly redactor: Redactor;
  /** What to do when requests go to the wrong run. */
  readonly strayAdvice: string;
}

type Judged<Result> = Omit<SweepRun<Result>, "fault" | "request" | "reproduce">;
type Judgement<Result> = Judged<Result> | Pick<UnjudgedRun, "reason" | "advice">;

const TO_STAY_ON_THE_CLEAN_RUN =
  "Where the code asks something new after a fault, add a rule that answers that request.";

/** Whatever such a run ends with comes of made-up answers, so the summary names the cause. */
function passedOn({ request, strayCall }: Departure, redactor: Redactor): Judged<never> {
  const summary = strayCall
    ? `ran a damaged call before request ${request}: ${shortened(redactor.text(strayCall), PREVIEW_WIDTH)}`
    : `passed a damaged answer on, in request ${request}`;
  return { outcome: "wrong", isFinding: true, summary };
}

async function judgeResult<Result>(
  result: Result,
  { departure }: Attempt<Result>,
  arrivesWhole: boolean,
  { expected, isSame, show, redactor }: Standard<Result>,
): Promise<Judged<Result>> {
  const isAccepted = await isSame(expected, result, { isHarmless: arrivesWhole });
  // A rule gives the later step its usual answer whatever it was sent, which must not pass for a recovery.
  if (departure?.kind === "passed on" && (!isAccepted || isDeepStrictEqual(show(result), show(expected))))
    return { ...passedOn(departure, redactor), result };
  if (isAccepted) return { outcome: "recovered", isFinding: false, summary: "the same result" };
  const { where, one, other } = differenceOf(show(result), show(expected), redactor);
  const isShownAbove = where === "" && !other.startsWith("…");
  const summary = `gave ${one}${where}${isShownAbove ? "" : `, not ${other}`}`;
  return { outcome: "wrong", isFinding: true, summary, result };
}

async function judgeEnding<Result>(
  fault: Fault,
  run: Attempt<Result>,
  standard: Standard<Result>,
): Promise<Judgement<Result>> {
  const { ending, entries, departure } = run;
  if (ending.how === "hung") {
    const summary = isEndless(fault) ? "did not give up in time" : "still running at the deadline";
    return { outcome: "hung", isFinding: true, summary };
  }
  const arrivesWhole = isHarmless(fault) && !isEndless(fault);
  if (ending.how === "returned") return judgeResult(ending.result, run, arrivesWhole, standard);
  if (departure?.kind === "passed on")
    return { ...passedOn(departure, standard.redactor), error: ending.error };
  if (entries.some(({ source }) => source === "miss"))
    return {
      reason: "it went on to a request that has no cassette or rule",
      advice: TO_STAY_ON_THE_CLEAN_RUN,
    };
  const message = shortened(standard.redactor.text(messageOf(ending.error)), PREVIEW_WIDTH);
  const summary = arrivesWhole ? `on a harmless fault: ${message}` : message;
  return { outcome: "raised", isFinding: arrivesWhole, summary, error: ending.error };
}

export async function judge<Result>(
  fault: Fault,
  run: Attempt<Result>,
  standard: Standard<Result>,
): Promise<Judgement<Result>> {
  if (run.entries.length === 0)
    return { reason: "it made no request to its own scope", advice: standard.strayAdvice };
  if (!run.hasStruck) {
    const advice = `Where a fault never struck, it may lie past the response's end, or its request went to another run. ${standard.strayAdvice}`;
    return { reason: "the fault never struck", advice };
  }
  const judgement = await judgeEnding(fault, run, standard);
  const { departure } = run;
  // From there on it was given made-up answers, so what came of them is not its fault.
  if (departure?.kind !== "unknown" || !("outcome" in judgement && judgement.isFinding)) return judgement;
  return {
    reason: `its request ${departure.request} is neither a retry nor a step of the clean run`,
    advice: TO_STAY_ON_THE_CLEAN_RUN,
  };
}
