import { Node } from "yallist";
import { messageOf, Refusal } from "../core/errors.js";
import type { Batch } from "../core/frame.js";
import type { Ending, HeaderMap, Reply } from "../core/reply.js";
import type { Sink } from "../core/sink.js";
import { isHarmless } from "../faults/harmless.js";
import { applyFaults, type Fault, withholdsAnswer } from "../faults/index.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Outcome } from "../log/record.js";
import { Player, type PlayerObserver } from "../player/player.js";
import { errorReply } from "../protocols/error-reply.js";
import type { Scope } from "../scopes/scope.js";
import { speedOf } from "../scopes/settings.js";
import type { Call } from "../sources/call.js";
import { type AbortReason, isEmulatedSource, type Opened, type Playing } from "../sources/source.js";
import { accountArrival, accountEnd, accountWrite } from "./accounting.js";
import type { Admission } from "./admission.js";
import type { Services } from "./services.js";

export interface Destination {
  readonly call: Call;
  readonly scope: Scope;
  readonly sink: Sink;
  /** Added to whatever is answered. */
  readonly headers: HeaderMap;
  /** No client waits for it, so it is not paced, and it counts toward no rate limit. */
  readonly isBatchLine?: boolean;
}

/** A response, from its request's arrival until it is over, however that comes about. */
export class OpenResponse implements PlayerObserver, Playing {
  readonly startedAt: number;
  readonly entry: LogEntry;
  private readonly place = new Node<{ cutOff(): void }>(this);
  private controller: AbortController | undefined;
  private player: Player | undefined;
  private admission: Admission | undefined;
  private opened: Opened | undefined;

  private ending: Ending | "timeout" | undefined;

  constructor(
    private readonly destination: Destination,
    private readonly services: Services,
  ) {
    const { scope, call, sink } = destination;
    this.startedAt = services.clock.now();
    this.entry = accountArrival(call, scope, services);
    scope.openResponses.pushNode(this.place);
    sink.onClose(() => this.close());
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  get hasFaults(): boolean {
    return this.entry.planned.length > 0;
  }

  get isOver(): boolean {
    return this.entry.outcome !== "streaming";
  }

  /** Tells those who wait for a request of this scope. */
  announce(): void {
    const { scope, call } = this.destination;
    scope.faults.count(call);
    for (const listener of scope.listeners) listener(this.entry);
  }

  admitted(admission: Admission): void {
    this.admission = admission;
    this.entry.planned = admission.faults;
    Object.assign(this.destination.headers, admission.permit?.headers);
  }

  /** Plays what a source has opened, under the faults that the request was admitted with. */
  play(opened: Opened): void {
    const { entry } = this;
    const { profile, operation } = this.destination.call;
    this.opened = opened;
    entry.tokensByFrame = opened.tokensByFrame;
    const fired = (fault: Fault): void => {
      entry.fired.push({ fault, at: this.elapsed, afterEvents: entry.events });
      if (withholdsAnswer(fault)) this.withhold();
    };
    this.send(applyFaults(opened.reply, entry.planned, { profile, operation, fired }));
  }

  headSent(status: number): void {
    this.entry.status = status;
    this.entry.headersMs = this.elapsed;
  }

  sent(batch: Batch): void {
    accountWrite(this.entry, this.elapsed, batch, this.services);
  }

  ended(how: Ending | "timeout"): void {
    this.ending = how;
    this.admission?.permit?.releaseEarly?.(() => this.entry.tokens);
  }

  failed(error: unknown): void {
    if (this.isOver) return;
    const { call, scope, sink } = this.destination;
    const refusal =
      error instanceof Refusal
        ? error
        : new Refusal(500, `tokentape failed: ${messageOf(error)}`, {
            headers: { "x-should-retry": "false" },
          });
    const message = this.entry.redactor.text(refusal.message);
    this.entry.rawMessage = message;
    this.entry.source ??= "generated";
    if (refusal !== error) scope.report(message);
    this.player?.stop();
    if (sink.isHeadSent) {
      this.ending = "close";
      sink.destroy();
    } else {
      this.send(errorReply(call.operation.style, refusal.status, message, refusal.details));
    }
  }

  /** Ends the response at once, as its scope is closed. */
  cutOff(): void {
    const { sink } = this.destination;
    // A response that is all written has only to be flushed, and its connection may already carry the next.
    if (this.ending !== "finish" || !sink.isFinished) sink.destroy();
    this.close();
  }

  private get elapsed(): number {
    return this.services.clock.now() - this.startedAt;
  }

  private send(reply: Reply): void {
    if (this.isOver) return;
    const { call, scope, sink, headers, isBatchLine } = this.destination;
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
    const { ending, entry } = this;
    if (this.entry.isWithheld || (ending && ending !== "finish")) return "faulted";
    const isWhole = ending ? this.destination.sink.isFinished : this.opened?.isComplete?.();
    if (!isWhole) return "aborted";
    return entry.fired.every(({ fault }) => isHarmless(fault)) ? "completed" : "faulted";
  }

  private close(): void {
    if (this.isOver) return;
    const { entry, services } = this;
    const { scope } = this.destination;
    const outcome = this.outcome();
    const wasStruck = entry.fired.length > 0;
    this.player?.stop();
    if (wasStruck && this.ending !== "finish") this.withhold();
    services.log.close(entry);
    entry.noteEnd(this.elapsed, outcome);
    this.controller?.abort((wasStruck ? "fault" : "client") satisfies AbortReason);
    this.admission?.permit?.release(() => entry.tokens);
    scope.openResponses.removeNode(this.place);
    accountEnd(entry, scope, services);
    const framing = outcome === "completed" ? this.opened?.reply.framing : undefined;
    if (framing && entry.tokensByFrame && !entry.call.content.isShared) services.log.pack(entry, framing);
  }
}
