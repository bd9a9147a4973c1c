import { callText, endOf, isModels, transcriptOf, type Utterance } from "../conversation/transcript.js";
import { bodyOf } from "../log/deliveries.js";
import type { LogEntry } from "../log/log-entry.js";
import { answerIn } from "../log/logged-answer.js";
import type { LoggedAnswer } from "../log/record.js";
import type { FixedReply } from "../scopes/rule.js";
import type { Call } from "../sources/call.js";

const countCalls = (transcript: readonly Utterance[]): number =>
  transcript.filter(({ kind }) => kind === "call").length;

/** One generation request of a clean run, and what it was answered. */
export class CleanRequest {
  readonly transcript: readonly Utterance[];
  readonly answer: LoggedAnswer | undefined;
  private readonly body: Buffer;

  constructor(
    readonly entry: LogEntry,
    /** The gists of the other clean run. What is not among them changes from run to run. */
    private readonly steady: ReadonlySet<string>,
  ) {
    const { call, status = 200, responseHeaders: headers = {}, deliveries = [] } = entry;
    this.transcript = call.prompt ? transcriptOf(call.prompt) : [];
    this.body = bodyOf(deliveries);
    this.answer = answerIn(call, { status, headers }, this.body);
  }

  /** With `mayBeNudged`, the client may have written more into a message of its own. */
  isSame(own: Utterance, other: Utterance | undefined, mayBeNudged = false): boolean {
    if (own.kind !== other?.kind) return false;
    if (mayBeNudged && !isModels(own.kind) && other.gist.includes(own.gist)) return true;
    // A result is known by its call. Two clean runs do not show all that a tool may write in it.
    const mayDiffer = own.kind === "result" || !this.steady.has(own.gist);
    return own.gist === other.gist || (mayDiffer && own.isError === other.isError);
  }

  /** Whether a request lacks the result that this step ends with in both clean runs. */
  isResultMissingIn(sent: readonly Utterance[]): boolean {
    const last = this.transcript.at(-1);
    return (
      last?.kind === "result" && this.steady.has(last.gist) && !sent.some(({ gist }) => gist === last.gist)
    );
  }

  /** How many of a request's utterances it takes to hold this step's. `undefined` if they do not. */
  endIn(sent: readonly Utterance[], mayBeNudged = false): number | undefined {
    return endOf(this.transcript, sent, (own, other) => this.isSame(own, other, mayBeNudged));
  }

  /** The calls of this step's answer that a request has not yet made with success. */
  callsLeftBy(sent: readonly Utterance[]): LoggedAnswer["toolCalls"] {
    const doneIn = (transcript: readonly Utterance[], text: string): number =>
      transcript.filter((utterance) => utterance.isDone && utterance.text === text).length;
    return (this.answer?.toolCalls ?? []).filter(
      (call) => doneIn(sent, callText(call)) <= doneIn(this.transcript, callText(call)),
    );
  }

  /** What a request that holds the start of this step's text still lacks. */
  restAfter(sent: readonly Utterance[]): string | undefined {
    const start = sent.slice(this.transcript.length).findLast(({ kind }) => kind === "assistant")?.text;
    const text = this.answer?.text ?? "";
    return start && start !== text && text.startsWith(start) ? text.slice(start.length) : undefined;
  }

  /**
   * The very bytes, where they fit the request. One that holds some of the calls already gets the others,
   * with new ids: a model would not have a tool run twice, and clients pass over an id that they know.
   */
  replyTo({ operation }: Call, sent: readonly Utterance[], rest?: string): FixedReply {
    const { call, status, responseHeaders: headers = {} } = this.entry;
    const isSameForm =
      operation.format === call.operation.format && operation.framing?.name === call.operation.framing?.name;
    const toolCalls = this.callsLeftBy(sent).map(({ id, ...others }) => others);
    const hasNewCalls = toolCalls.length > 0 && countCalls(sent) > countCalls(this.transcript);
    if (!this.answer || (isSameForm && !hasNewCalls && !rest))
      return { http: { status, headers: headers as Record<string, string>, body: this.body } };
    const whole = this.answer.text;
    const isSaid = hasNewCalls && sent.some(({ kind, text }) => kind === "assistant" && text === whole);
    const text = isSaid ? "" : (rest ?? whole);
    return { ...(text && { text }), ...(toolCalls.length > 0 && { toolCalls }) };
  }
}

/** The steps of the first clean run. */
export function stepsOf(first: readonly LogEntry[], second: readonly LogEntry[]): CleanRequest[] {
  const steady = new Set(
    second.flatMap(({ call }) => (call.prompt ? transcriptOf(call.prompt) : []).map(({ gist }) => gist)),
  );
  return first
    .filter(({ call, deliveries }) => call.prompt && deliveries)
    .map((entry) => new CleanRequest(entry, steady));
}

/** Which turn of its conversation a step is, from 1. */
export function turnOf(step: CleanRequest, steps: readonly CleanRequest[]): number {
  const earlier = steps.slice(0, steps.indexOf(step));
  const lengths = earlier.flatMap((other) =>
    other.transcript.length < step.transcript.length && other.endIn(step.transcript)
      ? other.transcript.length
      : [],
  );
  return new Set(lengths).size + 1;
}
