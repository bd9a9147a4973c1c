import { answerIn } from "../log/answer.js";
import type { LogEntry } from "../log/log-entry.js";
import type { LoggedAnswer } from "../log/record.js";
import type { FixedReply } from "../scopes/rule.js";
import type { Call } from "../sources/call.js";
import { isModels, transcriptOf, type Utterance } from "./transcript.js";

/** One generation request of a clean run, and what it was answered. */
export class Step {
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
    this.body = Buffer.concat(deliveries.map(({ bytes }) => bytes));
    this.answer = answerIn(call, { status, headers }, this.body);
  }

  /** With `mayBeNudged`, the client may have written more into a message of its own. */
  isSame(own: Utterance, other: Utterance | undefined, mayBeNudged = false): boolean {
    if (own.kind !== other?.kind) return false;
    if (mayBeNudged && !isModels(own.kind) && other.gist.includes(own.gist)) return true;
    return own.gist === other.gist || (!this.steady.has(own.gist) && own.isError === other.isError);
  }

  /** How many of a request's utterances it takes to hold this step's, in order. `undefined` if they do not. */
  endIn(sent: readonly Utterance[], mayBeNudged = false): number | undefined {
    const last = this.transcript.at(-1);
    let found = 0;
    for (const [index, utterance] of sent.entries()) {
      const own = this.transcript[found];
      if (!own || !this.isSame(own, utterance, mayBeNudged)) continue;
      if (++found === this.transcript.length)
        return last && this.isSame(last, sent.at(-1), mayBeNudged) ? sent.length : index + 1;
    }
    return undefined;
  }

  /** The very bytes for a request of the same form, and else the same text and calls. */
  replyTo({ operation }: Call): FixedReply {
    const { call, status, responseHeaders: headers = {} } = this.entry;
    const isSameForm =
      operation.format === call.operation.format && operation.framing?.name === call.operation.framing?.name;
    if (isSameForm || !this.answer) return { http: { status, headers, body: this.body } };
    const { text, toolCalls } = this.answer;
    return { ...(text && { text }), ...(toolCalls.length > 0 && { toolCalls: [...toolCalls] }) };
  }
}

/** The steps of the first clean run. */
export function stepsOf(first: readonly LogEntry[], second: readonly LogEntry[]): Step[] {
  const steady = new Set(
    second.flatMap(({ call }) => (call.prompt ? transcriptOf(call.prompt) : []).map(({ gist }) => gist)),
  );
  return first
    .filter(({ call, deliveries }) => call.prompt && deliveries)
    .map((entry) => new Step(entry, steady));
}

/** Which turn of its conversation a step is, from 1. */
export function turnOf(step: Step, steps: readonly Step[]): number {
  const earlier = steps.slice(0, steps.indexOf(step));
  const lengths = earlier.flatMap((other) =>
    other.transcript.length < step.transcript.length && other.endIn(step.transcript)
      ? other.transcript.length
      : [],
  );
  return new Set(lengths).size + 1;
}
