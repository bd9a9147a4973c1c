import { Node } from "yallist";
import { reportMiss } from "../cassettes/usage.js";
import { bytesOf, type FrameBatch } from "../core/frame.js";
import type { Ending, Reply } from "../core/reply.js";
import { mapFrames, sizeOf } from "../faults/chains.js";
import { applyFaults, type Fault, isHarmless, withholdsAnswer } from "../faults/index.js";
import { encodeMessage } from "../framing/websocket.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Outcome } from "../log/record.js";
import { Player, type PlayerObserver } from "../player/player.js";
import { errorReply } from "../protocols/error-reply.js";
import type { Redactor } from "../redaction/redactor.js";
import { speedOf } from "../scopes/settings.js";
import {
  type AbortReason,
  type Explanation,
  isEmulatedSource,
  type Opened,
  type Playing,
} from "../sources/source.js";
import { Refusal, refusalOf } from "../support/errors.js";
import { INTERCEPTED_HEADER } from "../support/host-names.js";
import type { Admission } from "./admit.js";
import type { Arrival } from "./arrival.js";
import type { Services } from "./services.js";

/** What the log holds for each write beside its bytes. */
const DELIVERY_BYTES = 160;

/** A response, from its request's arrival until it is over, however that comes about. */
export class OpenResponse implements PlayerObserver, Playing {
  readonly startedAt: number;
  readonly entry: LogEntry;
  private readonly place = new Node<{ cutOff(): void }>(this);
  private controller: AbortController | undefined;
  private player: Player | undefined;
  private admission: Admission | undefined;
  private opened: Opened | undefined;

  constructor(
    private readonly arrival: Arrival,
    private readonly services: Services,
  ) {
    const { scope, call, sink, session } = arrival;
    this.startedAt = services.clock.now();
    this.entry = services.log.open(scope.name, scope.entries, call);
    this.entry.connection = arrival.connection?.history;
    services.totals.open++;
    scope.openResponses.pushNode(this.place);
    sink.onClose(() => this.close());
    session?.client.onMessage((message) => {
      if (this.entry.deliveries)
        this.sent({ bytes: encodeMessage(message), frameCount: 0, events: 0, tokens: 0 });
    });
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  get hasFaults(): boolean {
    return this.entry.planned.length > 0;
  }

  get wasStruck(): boolean {
    return this.entry.fired.length > 0;
  }

  get redactor(): Redactor {
    return this.entry.redactor;
  }

  get isOver(): boolean {
    return this.entry.outcome !== "streaming";
  }

  /** Tells those who wait for a request of this scope. */
  announce(): void {
    const { scope, call } = this.arrival;
    scope.faults.count(call);
    for (const listener of scope.listeners) listener(this.entry);
  }

  admitted(admission: Admission): void {
    this.admission = admission;
    this.entry.planned = admission.faults;
    Object.assign(this.arrival.headers, admission.permit?.headers);
  }

  /** Plays what a source has opened, under the faults that the request was admitted with. */
  play(opened: Opened): void {
    const { entry } = this;
    const { profile, operation, headers } = this.arrival.call;
    this.opened = opened;
    entry.tokensByFrame = opened.tokensByFrame;
    const fired = (fault: Fault): void => {
      entry.fired.push({ fault, at: this.elapsed, afterEvents: entry.events });
      // Until a spoken turn ends, the client may interrupt it, and then it wants no retry.
      if (withholdsAnswer(fault) && !this.arrival.spokenTurn) this.withhold();
    };
    const reply = this.hasFaults ? this.noteUnfaulted(opened.reply) : opened.reply;
    this.send(applyFaults(reply, entry.planned, { profile, operation, headers, fired }));
  }

  headSent(status: number): void {
    this.entry.status = status;
    this.entry.headersMs = this.elapsed;
  }

  sent(batch: FrameBatch): void {
    const { entry } = this;
    entry.noteSent(this.elapsed, batch);
    if (entry.deliveries)
      this.services.log.charge(
        entry,
        DELIVERY_BYTES + (this.opened?.isKept && entry.tokensByFrame ? 0 : batch.bytes.length),
      );
  }

  ended(how: Ending | "timeout"): void {
    this.entry.ending = how;
    if (this.arrival.spokenTurn && this.entry.fired.some(({ fault }) => withholdsAnswer(fault)))
      this.withhold();
    this.admission?.permit?.releaseEarly?.(() => this.entry.tokens);
  }

  async miss(explanation: Promise<Explanation>, failsRun: boolean): Promise<Refusal> {
    const { entry } = this;
    entry.source = "miss";
    if (failsRun) {
      this.services.totals.misses++;
      reportMiss();
    }
    const { message, cause } = await explanation;
    entry.rawMessage = entry.redactor.text(message);
    entry.miss = cause;
    this.arrival.scope.report(entry.rawMessage, cause);
    // SDKs do not retry a 404.
    return new Refusal(404, entry.rawMessage, { code: "cassette_miss" });
  }

  failed(error: unknown): void {
    if (this.isOver) return;
    const { call, scope, sink } = this.arrival;
    const refusal = refusalOf(error);
    const message = this.entry.redactor.text(refusal.message);
    this.entry.rawMessage = message;
    this.entry.source ??= "generated";
    if (refusal !== error) scope.report(message);
    this.player?.stop();
    if (sink.isHeadSent) {
      this.entry.ending = "close";
      sink.destroy();
    } else {
      this.send(errorReply(call.operation.style, refusal.status, message, refusal.details));
    }
  }

  /** Ends the response at once, as its scope is closed. */
  cutOff(): void {
    const { sink } = this.arrival;
    // A response that is all written has only to be flushed, and its connection may already carry the next.
    if (this.entry.ending !== "finish" || !sink.isFinished) sink.destroy();
    this.close();
  }

  private get elapsed(): number {
    return this.services.clock.now() - this.startedAt;
  }

  private noteUnfaulted(reply: Reply): Reply {
    const { entry, services } = this;
    entry.unfaulted = [];
    const body = mapFrames(reply.body, (frame) => {
      if (entry.unfaulted?.push(bytesOf(frame))) services.log.charge(entry, DELIVERY_BYTES + sizeOf(frame));
      return frame;
    });
    return { ...reply, body };
  }

  private send(reply: Reply): void {
    if (this.isOver) return;
    const { call, scope, sink, headers, isBatchLine } = this.arrival;
    const { source = "generated" } = this.entry;
    headers["x-tokentape-source"] = source;
    this.entry.responseHeaders = reply.headers;
    this.player = new Player(sink, reply, {
      clock: this.services.clock,
      startedAt: this.startedAt,
      speed: isBatchLine ? Infinity : speedOf(scope.settings),
      silence: call.profile,
      isEmulated: isEmulatedSource(source),
      extraHeaders: headers,
      whole: reply === this.opened?.reply ? this.opened.whole : undefined,
      observer: this,
    });
    // Nothing in this exchange can fail a test now, so a plugin need not ask for the verdict.
    if (source === "cassette" && call.headers[INTERCEPTED_HEADER] && this.player.isOneWrite)
      headers["x-tokentape-settled"] = "1";
    this.player.start();
  }

  /** The client did not get its answer, so its retry must. */
  private withhold(): void {
    if (this.entry.isWithheld) return;
    this.entry.isWithheld = true;
    if (this.opened?.isResumable) return;
    this.opened?.giveBack?.();
    this.admission?.giveRuleBack?.();
  }

  private outcome(): Outcome {
    const { entry } = this;
    const { ending } = entry;
    if (this.entry.isWithheld || (ending && ending !== "finish")) return "faulted";
    const isWhole = ending ? this.arrival.sink.isFinished : this.opened?.isComplete?.();
    if (!isWhole) return "aborted";
    return entry.fired.every(({ fault }) => isHarmless(fault)) ? "completed" : "faulted";
  }

  private close(): void {
    if (this.isOver) return;
    const { entry, services, wasStruck } = this;
    const { scope } = this.arrival;
    const outcome = this.outcome();
    this.player?.stop();
    if (wasStruck && this.entry.ending !== "finish" && !this.arrival.spokenTurn?.isInterrupted)
      this.withhold();
    services.log.close(entry);
    entry.noteEnd(this.elapsed, outcome);
    this.controller?.abort((wasStruck ? "fault" : "client") satisfies AbortReason);
    this.admission?.permit?.release(() => entry.tokens);
    scope.openResponses.removeNode(this.place);
    scope.lastUsedAt = services.clock.now();
    for (const fault of entry.planned.length > entry.fired.length ? entry.unreached : []) {
      const where = `${entry.provider} request ${entry.id} was ${outcome} after ${entry.events} events`;
      scope.report(`The fault ${JSON.stringify(fault)} was never reached: ${where}.`);
    }
    services.totals.open--;
    services.totals.count(services.profiles.has(entry.provider) ? entry.provider : "other", entry);
    for (const listener of services.listeners) listener(entry, scope);
    const { opened } = this;
    // What has edited the body has also dropped `whole`.
    if (
      outcome === "completed" &&
      opened?.whole &&
      opened.bytesAgain &&
      opened.reply.framing &&
      !opened.isKept
    )
      services.log.dropBytes(entry, opened.bytesAgain, opened.reply.framing);
  }
}
