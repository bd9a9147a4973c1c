import type { Utterance } from "../conversation/transcript.js";
import type { CleanRequest } from "./steps.js";

/** Where a request that came after a fault stands on the clean run. */
export type Placement =
  | { readonly kind: "step"; readonly step: CleanRequest }
  /** It went on to a later step with something other than the struck step's answer. */
  | { readonly kind: "passed on" }
  | { readonly kind: "unknown" };

export interface Course {
  readonly steps: readonly CleanRequest[];
  readonly struck: CleanRequest | undefined;
  /** Whether the struck step has been asked again, and answered. */
  readonly isMended: boolean;
  isAnswered(step: CleanRequest): boolean;
}

/** This much text in common, at either end, makes two prompts the same template. */
const TEMPLATE_CHARACTERS = 8;
const PASSED_ON: Placement = { kind: "passed on" };
const UNKNOWN: Placement = { kind: "unknown" };

const quotes = (transcript: readonly Utterance[], text: string): boolean =>
  text !== "" && transcript.some((utterance) => utterance.kind !== "system" && utterance.text.includes(text));

/** Whether a step holds the struck answer, or what a tool made of it, and a request does not. */
function lacksAnswer(sent: readonly Utterance[], step: CleanRequest, { struck, isMended }: Course): boolean {
  if (!struck?.answer || step === struck) return false;
  const answer = struck.answer.text.trim();
  if (quotes(step.transcript, answer)) return !quotes(sent, answer);
  const mayBeFromTool = !isMended && struck.answer.toolCalls.length === 0 && !struck.endIn(step.transcript);
  return mayBeFromTool && step.isResultMissingIn(sent);
}

/** The furthest step that a request holds whole. Among equals, the most exact, and then the first unanswered. */
function furthestIn(
  sent: readonly Utterance[],
  course: Course,
): { step: CleanRequest; added: Utterance[] } | undefined {
  const texts = new Set(sent.map(({ text }) => text));
  const held = course.steps.flatMap((step, index) => {
    const { transcript } = step;
    const end = step.endIn(sent, course.isMended);
    if (end === undefined || lacksAnswer(sent, step, course)) return [];
    const exact = transcript.filter(({ text }) => texts.has(text)).length;
    const rank = [
      transcript.length,
      exact,
      course.isAnswered(step) ? index - course.steps.length * 2 : -index,
    ];
    return [{ step, added: sent.slice(end), rank }];
  });
  const order = (one: number[], other: number[]): number =>
    other.map((value, at) => value - (one[at] ?? 0)).find(Boolean) ?? 0;
  return held.sort((one, other) => order(one.rank, other.rank))[0];
}

/** Whether what a request adds to the struck step acts on its answer, and does not ask for it again. */
function goesOn(
  sent: readonly Utterance[],
  added: readonly Utterance[],
  struck: CleanRequest,
  { steps }: Course,
): boolean {
  const last = added.at(-1);
  if (!last || added.some(({ isError }) => isError)) return false;
  const later = steps.filter(
    (step) => step.transcript.length > struck.transcript.length && struck.endIn(step.transcript),
  );
  const known = new Set(later.flatMap(({ transcript }) => transcript.map(({ gist }) => gist)));
  if (last.kind === "result") {
    const ranDamagedCall = added.some(({ kind, gist }) => kind === "call" && !known.has(gist));
    // A client that has run only the calls which arrived whole is asking for the others.
    return ranDamagedCall || struck.callsLeftBy(sent).length === 0;
  }
  return later.some((step) => step.isSame(step.transcript.at(-1) as Utterance, last));
}

/** Whether a request is a step's, but for other words in some of its places. */
function isVariantOf(sent: readonly Utterance[], { transcript }: CleanRequest, answer: string): boolean {
  if (sent.length !== transcript.length) return false;
  return transcript.every(({ kind, text, gist }, index) => {
    const other = sent[index] as Utterance;
    if (kind !== other.kind) return false;
    if (gist === other.gist) return true;
    const at = answer === "" ? -1 : text.indexOf(answer);
    if (at !== -1)
      return other.text.startsWith(text.slice(0, at)) && other.text.endsWith(text.slice(at + answer.length));
    return (
      other.text.startsWith(text.slice(0, TEMPLATE_CHARACTERS)) ||
      other.text.endsWith(text.slice(-TEMPLATE_CHARACTERS))
    );
  });
}

export function place(sent: readonly Utterance[], course: Course): Placement {
  const { steps, struck, isMended } = course;
  const held = furthestIn(sent, course);
  if (held?.added.length === 0) return { kind: "step", step: held.step };
  if (!struck) return UNKNOWN;
  const again: Placement = { kind: "step", step: struck };
  if (held?.step === struck) return !isMended && goesOn(sent, held.added, struck, course) ? PASSED_ON : again;
  if (isMended) return UNKNOWN;
  const answer = struck.answer?.text.trim() ?? "";
  const variants = steps.slice(steps.indexOf(struck) + 1).filter((step) => isVariantOf(sent, step, answer));
  if (variants.some(({ transcript }) => quotes(transcript, answer))) return PASSED_ON;
  if (struck.endIn(sent, true)) return again;
  return variants.length > 0 ? PASSED_ON : UNKNOWN;
}
