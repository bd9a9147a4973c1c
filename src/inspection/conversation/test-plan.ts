import { isObject, type JsonObject, tryParse } from "../../core/json.js";
import { holdsPlaceholder } from "../../core/placeholder.js";
import { plural } from "../../core/printable.js";
import type { AnswerView, FaultView, MessageView } from "../views.js";
import type { Attempt, Digest } from "./digest.js";
import { partsOf } from "./echo.js";
import { conditionFor } from "./test-condition.js";

/** Those that a client acts on. */
const KEPT_HEADER = /^(?:content-type|retry-after(?:-ms)?|x-should-retry)$/;

/** What a test must tell the server, for a conversation to happen again. */
export interface TestPlan {
  readonly when: JsonObject | undefined;
  readonly steps: unknown[];
  /** For a conversation that ends in a fault: a step that no request gets whole would fail `verify`. */
  lastReply?: unknown;
  readonly failures: { readonly faults: readonly FaultView[]; readonly nth: number }[];
  readonly notes: string[];
}

/** An object if that loses nothing, such as a digit or a mistake in the JSON. */
function objectOrText(json: string): unknown {
  const value = tryParse(json);
  return isObject(value) && !/\d{16}|\de\d{3}|"\$integer"/i.test(json) ? value : json;
}

function replyOf({ choices: [choice] }: AnswerView): unknown {
  const { parts = [], finish } = choice ?? {};
  const textOf = (wanted: string): string | undefined =>
    parts.map(({ type, text }) => (type === wanted ? text : "")).join("") || undefined;
  const calls = parts.filter(({ type }) => type === "tool");
  const [text, reasoning] = [textOf("text"), textOf("reasoning")];
  const others = {
    refusal: text || calls.length ? undefined : textOf("refusal"),
    toolCalls: calls.length
      ? calls.map(({ name, text }) => ({ name, arguments: objectOrText(text) }))
      : undefined,
    finish: finish === "length" || finish === "content_filter" ? finish : undefined,
  };
  if (!reasoning && Object.values(others).every((field) => !field)) return text ?? "";
  // With no content at all, a reply would get generated text.
  return { reasoning, text: text ?? (others.refusal || others.toolCalls ? undefined : ""), ...others };
}

async function stepOf({ view: { status = 200, answer }, response }: Attempt): Promise<unknown> {
  if (status < 400 && answer) return replyOf(answer);
  const { headers, frames = [] } = await response();
  const kept = Object.entries(headers).filter(([name]) => KEPT_HEADER.test(name));
  const body = objectOrText(frames.map(({ text }) => text).join(""));
  return { http: { status, headers: Object.fromEntries(kept), body } };
}

/** The faults that struck, or those that do what the provider did. */
function faultsOf({ view: { faults, status = 200, answer, events }, breakage }: Attempt): FaultView[] {
  if (faults.length > 0 || status >= 400) return faults;
  // A script is cut into deltas of its own, so a count from the start could lie past their end.
  const after = events > 1 && answer?.choices.some(({ parts }) => parts.length > 0) ? undefined : 0;
  if (answer?.error !== undefined) return [{ type: "error", after, message: answer.error }];
  return breakage ? [{ type: breakage, after }] : [];
}

/** The answers that a request's history holds. */
function answersIn({ messages }: Digest): AnswerView[] {
  const runs: MessageView[][] = [];
  for (const [index, { view }] of messages.entries()) {
    if (view.role !== "assistant") continue;
    if (messages[index - 1]?.view.role !== "assistant") runs.push([]);
    runs.at(-1)?.push(view);
  }
  return runs.map((run) => ({ choices: [{ parts: run.flatMap(partsOf) }] }));
}

function notesOn({ view: { marks, answer }, isRefused }: Attempt): string[] {
  const notes = [
    isRefused && "has no step, since tokentape had no answer for it or refused it",
    marks.includes("streaming") && "is still open, so its step is not whole",
    Number(answer?.choices.length) > 1 && "got several choices, and its step holds the first",
  ];
  return notes.filter((note) => note !== false);
}

/** `all` holds the requests around `own`. `mayLackStart`: the conversation's first turns may have left the log. */
export async function planTest(
  own: readonly Digest[],
  all: readonly Digest[],
  mayLackStart: boolean,
): Promise<TestPlan> {
  const { when, hasRivals } = conditionFor(own, all);
  const lost = mayLackStart ? answersIn(own[0] as Digest) : [];
  const plan: TestPlan = { when, steps: lost.map(replyOf), failures: [], notes: [] };
  for (const [index, attempt] of own.flatMap((digest) => digest.attempts).entries()) {
    const nth = lost.length + index + 1;
    plan.notes.push(...notesOn(attempt).map((note) => `Request ${nth} of the conversation ${note}.`));
    if (attempt.isRefused) continue;
    const faults = faultsOf(attempt);
    if (faults.length > 0) plan.failures.push({ faults, nth });
    // A step that a fault withholds goes to the next request.
    const isWithheld = attempt.view.faults.length > 0 ? attempt.isWithheld : faults.length > 0;
    if (!isWithheld) plan.steps.push(await stepOf(attempt));
    plan.lastReply = isWithheld ? replyOf(attempt.view.answer ?? { choices: [] }) : undefined;
  }
  const notes = [
    lost.length > 0 &&
      `Earlier requests have left the log. The first ${plural(lost.length, "step")} came from the history, which holds no faults.`,
    hasRivals && "Other requests came meanwhile, and could take these steps. Narrow the condition.",
    holdsPlaceholder(JSON.stringify(plan)) && "Some text was redacted, and is a placeholder here.",
  ];
  return { ...plan, notes: [...plan.notes, ...notes.filter((note) => note !== false)] };
}
