import { isObject, type JsonObject, tryParse } from "../../../core/json.js";
import { holdsPlaceholder, placeholdersIn } from "../../../core/placeholder.js";
import type { AnswerView, FaultView } from "../views.js";
import type { Attempt, Digest } from "./digest.js";

/** Those that a client acts on. */
const KEPT_HEADER = /^(?:content-type|retry-after(?:-ms)?|x-should-retry)$/;
const CONDITION_CHARACTERS = 60;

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

/** Whole characters, up to the first that was redacted. */
function startOf(text = ""): string {
  const length = Math.min(CONDITION_CHARACTERS, placeholdersIn(text)[0]?.index ?? Infinity);
  return text.slice(0, length).replace(/\p{Cs}$/u, "");
}

/** The condition that all of `own` meet, and the fewest of `others`. */
function conditionFor(own: readonly Digest[], others: readonly Digest[]): [JsonObject | undefined, number] {
  const [first] = own as [Digest];
  const [system, prompt] = [startOf(first.system[0]?.view.text), startOf(first.prompt)];
  const candidates: [JsonObject | undefined, (digest: Digest) => boolean][] = [
    [undefined, () => true],
    [{ path: first.path }, ({ path }) => path.includes(first.path)],
    [{ model: first.model }, ({ model }) => model === first.model],
    ...first.tools.map((tool): (typeof candidates)[number] => [
      { tool },
      ({ tools }) => tools.includes(tool),
    ]),
    [{ system }, (digest) => system === "" || digest.system.some(({ view }) => view.text.includes(system))],
    [{ prompt }, (digest) => digest.prompt.includes(prompt)],
  ];
  return candidates
    .filter(([, meets]) => own.every(meets))
    .map(([when, meets]): [JsonObject | undefined, number] => [when, others.filter(meets).length])
    .reduce((best, next) => (next[1] < best[1] ? next : best));
}

/** `others` are the requests that the same scope got meanwhile. */
export async function planTest(own: readonly Digest[], others: readonly Digest[]): Promise<TestPlan> {
  const [when, rivals] = conditionFor(own, others);
  const plan: TestPlan = { when, steps: [], failures: [], notes: [] };
  const attempts = own.flatMap((digest) => digest.attempts);
  for (const [index, attempt] of attempts.entries()) {
    const { marks, answer } = attempt.view;
    const nth = index + 1;
    if (attempt.isRefused) {
      plan.notes.push(`Request ${nth} has no step, since tokentape had no answer for it or refused it.`);
      continue;
    }
    const faults = faultsOf(attempt);
    if (faults.length > 0) plan.failures.push({ faults, nth });
    // A step that a fault withholds goes to the next request.
    const isWithheld = attempt.view.faults.length > 0 ? attempt.isWithheld : faults.length > 0;
    if (!isWithheld) plan.steps.push(await stepOf(attempt));
    plan.lastReply = isWithheld ? replyOf(answer ?? { choices: [] }) : undefined;
    if (marks.includes("streaming"))
      plan.notes.push(`Request ${nth} is still open, so its step is not whole.`);
    if (Number(answer?.choices.length) > 1)
      plan.notes.push(`Request ${nth} got several choices. Its step holds the first.`);
  }
  if (rivals > 0)
    plan.notes.push("Other requests came meanwhile, and could take these steps. Narrow the condition.");
  if (holdsPlaceholder(JSON.stringify(plan)))
    plan.notes.push("Some text was redacted, and is a placeholder here.");
  return plan;
}
