import { inspect } from "node:util";
import { redactedSession, sessionOf } from "../cassettes/socket.js";
import type { MissCause } from "../changes/miss-cause.js";
import { roundedMs } from "../core/clock.js";
import type { FrameBatch } from "../core/frame.js";
import type { Framing } from "../core/framing.js";
import { type PromptSummary, summaryOf } from "../core/prompt-summary.js";
import type { Ending, HeaderMap } from "../core/reply.js";
import { PROTOCOL_HEADER, SWITCHING_PROTOCOLS } from "../core/socket.js";
import type { Fault } from "../faults/index.js";
import type { Format } from "../protocols/index.js";
import type { Redactor } from "../redaction/redactor.js";
import type { Call } from "../sources/call.js";
import type { Source, SourceName } from "../sources/source.js";
import { streamTokens } from "../sources/token-counter.js";
import { lazy } from "../support/lazy.js";
import { bodyOf, type Delivery, ReplayedDeliveries } from "./deliveries.js";
import { answerIn } from "./logged-answer.js";
import { type LoggedAnswer, type Outcome, RECORD_FIELDS, type RequestRecord } from "./record.js";
import type { Slot } from "./slot.js";

const rounded = (milliseconds: number | undefined): number | undefined =>
  milliseconds === undefined ? undefined : roundedMs(milliseconds);

function tokensIn(bytes: () => Buffer, call: Call, framing: Framing): () => readonly number[] {
  return lazy(() => streamTokens(call, bytes(), framing));
}

/** Noting is cheap, as it is on every request's path. Redacting and counting wait until someone reads. */
export class LogEntry implements RequestRecord {
  source: SourceName | undefined;
  status: number | undefined;
  cassette: string | undefined;
  loosened: readonly string[] = [];
  outcome: Outcome = "streaming";
  /** How the player ended it. Unset if the client left first. */
  ending: Ending | "timeout" | undefined;
  events = 0;
  /** Set if it came as a message on a WebSocket. It is shared with the others that came on it. */
  connection: { readonly wasInterrupted: boolean } | undefined;
  /** A fault kept the answer from the client, so its take or step goes to the retry. */
  isWithheld = false;
  headersMs: number | undefined;
  totalMs: number | undefined;
  rawMessage: string | undefined;
  miss: MissCause | undefined;
  responseHeaders: HeaderMap | undefined;
  planned: readonly Fault[] = [];
  readonly fired: { readonly fault: Fault; readonly at: number; readonly afterEvents: number }[] = [];
  /** Where faults were planned: the body as its source gave it, as far as it was read. */
  unfaulted: Buffer[] | undefined;
  /** Set where the frames are a cassette's own, which carry no counts. */
  tokensByFrame: (() => readonly number[]) | undefined;
  /** Unset once it has left the log. */
  slot: Slot<LogEntry> | undefined;
  private readonly startedAt = Date.now();
  private sent: Delivery[] | ReplayedDeliveries | undefined = [];
  private isStale: Source["isStale"];
  private frameCount = 0;
  private countedTokens = 0;
  private firstTokenMs: number | undefined;
  private onEnd: ((entry: LogEntry) => void) | undefined;
  private endPromise: Promise<LogEntry> | undefined;

  constructor(
    readonly id: number,
    readonly scope: string,
    readonly call: Call,
    private readonly baseRedactor: Redactor,
  ) {}

  noteSource({ name, file, loosened = [], isStale }: Source): void {
    this.isStale = isStale;
    this.source = name;
    this.cassette = file;
    this.loosened = loosened;
  }

  get stale(): boolean {
    return this.isStale?.() ?? false;
  }

  noteSent(at: number, { bytes, frameCount, events, tokens }: FrameBatch): void {
    this.events += events;
    this.countedTokens += tokens;
    if (this.countedTokens > 0) this.firstTokenMs ??= at;
    this.frameCount += frameCount;
    if (bytes.length > 0 && Array.isArray(this.sent))
      this.sent.push({ at, bytes, frameCount: this.frameCount });
  }

  noteEnd(at: number, outcome: Outcome): void {
    this.totalMs = at;
    this.outcome = outcome;
    this.onEnd?.(this);
  }

  /** What was sent, not redacted. Dropped if the log runs out of room while the response is open. */
  get deliveries(): readonly Delivery[] | undefined {
    return this.sent instanceof ReplayedDeliveries ? this.sent.restore() : this.sent;
  }

  dropDeliveries(): void {
    this.sent = undefined;
    this.unfaulted = undefined;
  }

  /** For a take that was played whole, and that nothing else holds. Returns how many bytes that frees. */
  dropBytes(bytesAgain: () => Buffer, framing: Framing): number {
    const { sent, call } = this;
    if (!Array.isArray(sent)) return 0;
    this.sent = new ReplayedDeliveries(sent, bytesAgain);
    this.tokensByFrame = tokensIn(bytesAgain, call, framing);
    return sent.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  get ended(): Promise<LogEntry> {
    this.endPromise ??= new Promise((resolve) => {
      if (this.outcome === "streaming") this.onEnd = resolve;
      else resolve(this);
    });
    return this.endPromise;
  }

  get redactor(): Redactor {
    return this.call.redactorFrom(this.baseRedactor);
  }

  get provider(): string {
    return this.call.profile.name;
  }

  get format(): Format | undefined {
    return this.call.operation.format;
  }

  get request(): RequestRecord["request"] {
    const { redactor, call } = this;
    return {
      ...redactor.request(call.content.stored),
      headers: redactor.headers(call.headers),
    };
  }

  get prompt(): string {
    return this.asked("prompt");
  }

  get system(): string {
    return this.asked("system");
  }

  get tools(): RequestRecord["tools"] {
    return this.asked("tools");
  }

  get toolResults(): RequestRecord["toolResults"] {
    return this.asked("toolResults");
  }

  get answer(): LoggedAnswer | undefined {
    const { call, status, responseHeaders: headers = {}, deliveries } = this;
    if (status === undefined || !deliveries) return undefined;
    return this.redactor
      .forResponse({ status, headers })
      .value(answerIn(call, { status, headers }, bodyOf(deliveries))) as LoggedAnswer | undefined;
  }

  get socket(): RequestRecord["socket"] {
    const { status, deliveries, responseHeaders: headers } = this;
    if (status !== SWITCHING_PROTOCOLS || !deliveries) return undefined;
    return redactedSession(
      sessionOf(deliveries, headers?.[PROTOCOL_HEADER] as string | undefined),
      this.redactor,
    );
  }

  get message(): string | undefined {
    return this.rawMessage && this.redactor.text(this.rawMessage);
  }

  get faults(): Fault[] {
    return this.redacted(this.fired.map(({ fault }) => fault));
  }

  get unreached(): Fault[] {
    if (this.outcome === "streaming") return [];
    return this.redacted(this.planned.filter((fault) => !this.fired.some((one) => one.fault === fault)));
  }

  get tokens(): number {
    const counts = this.tokensByFrame?.().slice(0, this.frameCount);
    return counts?.reduce((sum, tokens) => sum + tokens, 0) ?? this.countedTokens;
  }

  get timings(): RequestRecord["timings"] {
    const first = this.tokensByFrame?.().findIndex((tokens) => tokens > 0) ?? -1;
    const carrier = first === -1 ? undefined : this.deliveries?.find(({ frameCount }) => frameCount > first);
    return {
      startedAt: new Date(this.startedAt).toISOString(),
      headersMs: rounded(this.headersMs),
      firstTokenMs: rounded(carrier?.at ?? this.firstTokenMs),
      totalMs: rounded(this.totalMs),
    };
  }

  toJSON(): RequestRecord {
    return Object.fromEntries(RECORD_FIELDS.map((field) => [field, this[field]])) as unknown as RequestRecord;
  }

  [inspect.custom](): RequestRecord {
    return this.toJSON();
  }

  private asked<Field extends keyof PromptSummary>(field: Field): PromptSummary[Field] {
    const { prompt, operation } = this.call;
    return this.redactor.value(summaryOf(prompt, operation.body)[field]) as PromptSummary[Field];
  }

  private redacted(faults: Fault[]): Fault[] {
    return faults.length ? (this.redactor.value(faults) as Fault[]) : faults;
  }
}
