import type { Answer, Usage } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import type { Prompt } from "../../core/prompt.js";
import { estimateTokens, inputTokens } from "../../core/tokens.js";
import { type JsonObject, tryParse } from "../../support/json.js";
import { Random } from "../../support/random.js";
import type { CodecContext, Decoded, EarlyEnd, StreamEnd, StreamReader } from "../codec.js";
import { parseObject } from "./lenient.js";

export type Failure = Extract<EarlyEnd, { kind: "error" }>;
export type EarlyFinish = Extract<EarlyEnd, { kind: "finish" }>["finish"];

const MOST_VIOLATIONS = 20;

/** What the readers of all formats share: parsing, counting output, and judging the whole. */
export abstract class BaseReader implements StreamReader {
  /** The message of an in-stream error. */
  protected error: string | undefined;
  /** Whether the event has come after which no other may. */
  protected hasEnded = false;
  /** What a stream that has not ended lacks, in the format's words. */
  protected readonly lacking: string = "the terminal event is missing";
  private readonly found = new Set<string>();
  private outputTokens = 0;
  private reasoningTokens = 0;

  constructor(
    protected readonly context: CodecContext,
    private readonly readPrompt: (request: JsonObject) => Prompt,
  ) {}

  abstract decoded(): Decoded;
  abstract toPlain(): JsonObject;
  protected abstract read(data: JsonObject): void;
  protected abstract failureEvents(failure: Failure): StreamEvent[];
  protected abstract finishEvents(finish: EarlyFinish): StreamEvent[];
  /** What a stream that stopped here, with no error, would lack. */
  protected missingEnd(): string | undefined {
    return this.hasEnded ? undefined : this.lacking;
  }

  /** Only Chat and Completions end with `[DONE]`. Elsewhere gateways add it, and clients ignore it. */
  protected readDone(): void {}

  /** Whether an event is no part of the answer, and so may come at any time, even after the end. */
  protected isAside(_data: JsonObject): boolean {
    return false;
  }

  get end(): StreamEnd | undefined {
    if (this.error !== undefined) return "error";
    return this.hasEnded ? "terminal" : undefined;
  }

  push(event: StreamEvent): number {
    if (event.data.startsWith("[DONE]")) {
      this.readDone();
      return 0;
    }
    return this.take(parseObject(event.data));
  }

  /** `push`, for a caller that has parsed the event itself. */
  take(data: JsonObject | undefined): number {
    const before = this.outputTokens;
    if (!data) this.flag("an event's data is not a JSON object");
    else if (!this.hasEnded) this.read(data);
    else if (!this.isAside(data)) this.flag("events out of order: an event follows the terminal one");
    return this.outputTokens - before;
  }

  endEarly(end: EarlyEnd): StreamEvent[] {
    if (this.end) return [];
    return end.kind === "error" ? this.failureEvents(end) : this.finishEvents(end.finish);
  }

  violations(): string[] {
    const violations = [...this.found];
    if (this.error !== undefined) return violations;
    const missing = this.missingEnd();
    if (missing) return [...violations, `no terminal event: ${missing}`];
    return [...violations, ...brokenCalls(this.decoded())].slice(0, MOST_VIOLATIONS);
  }

  protected flag(violation: string): void {
    if (this.found.size < MOST_VIOLATIONS) this.found.add(violation);
  }

  protected count(piece: unknown, isReasoning = false): void {
    const tokens = typeof piece === "string" ? estimateTokens(piece) : 0;
    this.outputTokens += tokens;
    if (isReasoning) this.reasoningTokens += tokens;
  }

  protected prompt(): Prompt {
    return this.readPrompt(this.context.request);
  }

  /** For a stream that has not told its usage. */
  protected estimatedUsage(): Usage {
    return { input: inputTokens(this.prompt()), output: this.outputTokens, reasoning: this.reasoningTokens };
  }

  /** For a stream that has not told its id and model. It depends on the request alone. */
  protected blankAnswer(): Answer {
    const id = new Random(JSON.stringify(this.context.request)).id();
    return { id, model: this.prompt().model, created: 0, choices: [], usage: this.estimatedUsage() };
  }
}

/** The calls of a finished answer whose arguments are not JSON. One that was cut short may be broken. */
export function brokenCalls({ choices }: Decoded): string[] {
  // Some providers send no arguments at all to a tool that takes none.
  return choices
    .filter(({ finish }) => finish !== "length" && finish !== "content_filter")
    .flatMap(({ parts }) => parts.filter((part) => part.type === "tool"))
    .filter(({ kind, pieces }) => kind !== "freeform" && tryParse(pieces.join("") || "{}") === undefined)
    .map(({ name }) => `the arguments of the call to ${JSON.stringify(name)} are not JSON`);
}
