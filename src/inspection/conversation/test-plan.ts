import { isDeepStrictEqual } from "node:util";
import { holdsPlaceholder } from "../../core/placeholder.js";
import { type Fault, needsSource } from "../../faults/index.js";
import type { JsonObject } from "../../support/json.js";
import { plural } from "../../support/printable.js";
import type { AnswerView, FaultView, MessageView } from "../views.js";
import type { Digest, DigestedAttempt } from "./digest.js";
import { partsOf } from "./echo.js";
import { conditionFor } from "./test-condition.js";
import { lossesOf, replyOf, stepOf } from "./test-step.js";

/** Steps that are played one after the other. A step with faults of its own is used up by the request that they strike. */
interface Script {
  readonly steps: unknown[];
  readonly faults?: readonly FaultView[];
}

/** What a test must tell the server, for a conversation to happen again. */
export interface TestPlan {
  readonly when: JsonObject | undefined;
  readonly scripts: Script[];
  readonly failures: { readonly faults: readonly FaultView[]; readonly nth: number }[];
  readonly notes: string[];
}

/** The faults that struck, or those that do what the provider did. */
function faultsOf({
  view: { faults, status = 200, answer, events },
  breakage,
}: DigestedAttempt): FaultView[] {
  if (faults.length > 0 || status >= 400) return faults;
  // A script is cut into deltas of its own, so a count from the start could lie past their end.
  const after = events > 1 && answer?.choices.some(({ parts }) => parts.length > 0) ? undefined : 0;
  if (answer?.error !== undefined) return [{ type: "error", after, message: answer.error }];
  return breakage ? [{ type: breakage, after }] : [];
}

/** The answers that a request's history, or a session, holds. */
function answersIn(messages: readonly MessageView[]): AnswerView[] {
  const runs: MessageView[][] = [];
  for (const [index, view] of messages.entries()) {
    if (view.role !== "assistant") continue;
    if (messages[index - 1]?.role !== "assistant") runs.push([]);
    runs.at(-1)?.push(view);
  }
  return runs.map((run) => ({
    choices: [{ parts: run.flatMap(partsOf).filter(({ type, text }) => type !== "text" || text) }],
  }));
}

function notesOn({ view: { marks, answer, faults }, isRefused }: DigestedAttempt): string[] {
  const notes = [
    isRefused && "has no step, since tokentape had no answer for it or refused it",
    marks.includes("streaming") && "is still open, so its step is not whole",
    answer?.session &&
      answer.isGuessed &&
      "is a WebSocket that tokentape cannot emulate, so only its cassette can repeat it",
    answer?.session && faults.length > 0 && "is a whole session, whose faults are left out",
    ...(answer ? lossesOf(answer) : []),
  ];
  return notes.filter((note) => typeof note === "string");
}

function playFirst(step: unknown, { scripts }: TestPlan): void {
  if (!scripts[0] || scripts[0].faults) scripts.unshift({ steps: [] });
  scripts[0]?.steps.unshift(step);
}

/** Puts an attempt ahead of those that the plan has. */
async function planFirst(attempt: DigestedAttempt, nth: number, plan: TestPlan): Promise<void> {
  const { session, isGuessed } = attempt.view.answer ?? {};
  if (session) {
    // Under a rule the session is emulated, and each of the model's turns takes a step.
    for (const answer of isGuessed ? [] : answersIn(session).reverse()) playFirst(replyOf(answer), plan);
    return;
  }
  const faults = faultsOf(attempt);
  const isReplaced = !needsSource(faults as Fault[]);
  const step = isReplaced ? "" : stepOf(await attempt.response(), faults.length > 0);
  const isWithheld = attempt.view.faults.length > 0 ? attempt.isWithheld : faults.length > 0;
  const [next] = plan.scripts;
  const servesRetry = next && !next.faults && (isReplaced || isDeepStrictEqual(step, next.steps[0]));
  if (isWithheld && !servesRetry) {
    plan.scripts.unshift({ steps: [step], faults });
    return;
  }
  if (faults.length > 0) plan.failures.unshift({ faults, nth });
  if (!isWithheld) playFirst(step, plan);
}

/** `all` holds the requests around `own`. `mayLackStart`: the conversation's first turns may have left the log. */
export async function planTest(
  own: readonly Digest[],
  all: readonly Digest[],
  mayLackStart: boolean,
): Promise<TestPlan> {
  const { when, hasRivals } = conditionFor(own, all);
  const lost = mayLackStart ? answersIn(own[0]?.messages.map(({ view }) => view) ?? []) : [];
  const plan: TestPlan = { when, scripts: [], failures: [], notes: [] };
  const attempts = own.flatMap((digest) => digest.attempts);
  // From the end, since a step that a fault withholds goes to the request after it.
  for (const [index, attempt] of [...attempts.entries()].reverse()) {
    const nth = lost.length + index + 1;
    plan.notes.unshift(...notesOn(attempt).map((note) => `Request ${nth} of the conversation ${note}.`));
    if (!attempt.isRefused) await planFirst(attempt, nth, plan);
  }
  for (const answer of lost.toReversed()) playFirst(replyOf(answer), plan);
  const notes = [
    lost.length > 0 &&
      `Earlier requests have left the log. The first ${plural(lost.length, "step")} came from the history, which holds no faults.`,
    hasRivals && "Other requests came meanwhile, and could take these steps. Narrow the condition.",
    holdsPlaceholder(JSON.stringify(plan)) && "Some text was redacted, and is a placeholder here.",
  ];
  return { ...plan, notes: [...plan.notes, ...notes.filter((note) => note !== false)] };
}
