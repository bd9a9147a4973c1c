import { isUtf8 } from "node:buffer";
import type { ServerResponse } from "node:http";
import { Node } from "yallist";
import { messageOf, Refusal, TapeError } from "../core/errors.js";
import type { Batch } from "../core/frame.js";
import { type Ending, type HeaderMap, plainReply, type Reply } from "../core/reply.js";
import { isHarmless } from "../faults/harmless.js";
import {
  applyFaults,
  checkFaults,
  type Fault,
  needsSource,
  parseFaults,
  withholdsAnswer,
} from "../faults/index.js";
import type { LogEntry } from "../log/log-entry.js";
import type { Outcome } from "../log/record.js";
import { Player, type PlayerObserver } from "../player/player.js";
import { errorReply } from "../protocols/error-reply.js";
import type { Permit } from "../scopes/rate-limiter.js";
import type { Selection } from "../scopes/rulebook.js";
import type { Scope } from "../scopes/scope.js";
import type { Call } from "../sources/call.js";
import type { AbortReason, Opened, Playing, Source } from "../sources/source.js";
import type { Services } from "./services.js";
import { lookUp, NO_CASSETTE, whoAnswers } from "./who-answers.js";

export interface Arrival {
  readonly call: Call;
  readonly scope: Scope;
  readonly response: ServerResponse;
  /** Added to whatever is answered. */
  readonly headers: HeaderMap;
  readonly authorizeLive: () => void;
  /** Set if the request was refused before it could be read. */
  readonly refusal?: Refusal | undefined;
}

/** What the log holds for each write beside its bytes. */
const DELIVERY_BYTES = 160;

/** One request's way through: match, admit, source, faults, player. */
export class Exchange implements PlayerObserver, Playing {
  readonly startedAt: number;
  hasFaults = false;
  private readonly entry: LogEntry;
  private readonly place = new Node<{ cutOff(): void }>(this);
  private controller: AbortController | undefined;
  private player: Player | undefined;
  private permit: Permit | undefined;
  private opened: Opened | undefined;
  private giveRuleBack: (() => void) | undefined;
  private isGivenBack = false;
  private ending: Ending | "timeout" | undefined;

  constructor(
    private readonly arrival: Arrival,
    private readonly services: Services,
  ) {
    const { scope, call, response } = arrival;
    this.startedAt = services.clock.now();
    this.entry = services.log.open(scope.name, scope.entries, call);
    services.totals.open++;
    scope.openResponses.pushNode(this.place);
    response.on("close", () => this.close());
    if (!response.socket) this.watchWhileQueued();
    for (const listener of scope.listeners) listener(this.entry);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  async run(): Promise<void> {
    const { call, scope, refusal, authorizeLive } = this.arrival;
    try {
      scope.faults.count(call);
      if (refusal) throw refusal;
      let rules = scope.rules.select(call, scope.settings.seed);
      let lookup = rules.reply ? NO_CASSETTE : lookUp(call, scope, this.services);
      if (lookup instanceof Promise) {
        lookup = await lookup;
        if (this.isOver) return;
        // Other requests may have used the rules up meanwhile.
        rules = scope.rules.select(call, scope.settings.seed);
      }
      const onMiss = (message: string): void => {
        this.entry.rawMessage = message;
      };
      const source = whoAnswers(
        { call, scope, reply: rules.reply, lookup, authorizeLive, onMiss },
        this.services,
      );
      const faults = this.admit(source, rules);
      const opening = needsSource(faults) ? source.open(this) : { reply: plainReply(200, "") };
      // Awaited even when ready, so that all of this turn's requests are worked out before the first is written.
      this.opened = await opening;
      this.entry.tokensByFrame = this.opened.tokensByFrame;
      this.play(this.withFaults(this.opened.reply, faults));
    } catch (error) {
      this.failed(error);
    }
  }

  headSent(status: number): void {
    this.entry.status = status;
    this.entry.headersMs = this.elapsed;
  }

  sent(batch: Batch): void {
    const { entry } = this;
    entry.noteSent(this.elapsed, batch);
    const size = DELIVERY_BYTES + (entry.tokensByFrame ? 0 : batch.bytes.length);
    if (entry.deliveries) this.services.log.charge(entry, size);
  }

  ended(how: Ending | "timeout"): void {
    this.ending = how;
  }

  failed(error: unknown): void {
    if (this.isOver) return;
    const { call, scope, response } = this.arrival;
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
    if (response.headersSent) {
      this.ending = "close";
      response.destroy();
    } else {
      this.play(errorReply(call.operation.style, refusal.status, message, refusal.details));
    }
  }

  /** A pipelined response hears nothing of its connection until its turn comes. */
  private watchWhileQueued(): void {
    const { response } = this.arrival;
    const { socket } = response.req;
    const close = (): void => this.close();
    socket.setMaxListeners(0).once("close", close);
    response.once("socket", () => socket.off("close", close));
  }

  private get elapsed(): number {
    return this.services.clock.now() - this.startedAt;
  }

  private get isOver(): boolean {
    return this.entry.outcome !== "streaming";
  }

  /** Checks what could still refuse the request, and only then uses anything up. Returns the faults to apply. */
  private admit(source: Source, rules: Selection): readonly Fault[] {
    const { call, scope, headers } = this.arrival;
    this.entry.source = source.name;
    this.entry.cassette = source.file;
    this.entry.loosened = source.loosened ?? [];
    if (source.name === "miss") return [];
    const header = call.headers["x-tokentape-fault"];
    const target = { format: call.operation.format, isStream: source.isStream, isLive: source.isLive };
    const queued = scope.faults.select(call, (waiting) => suits(waiting, target));
    const faults = [
      ...queued.flatMap((one) => one.faults),
      ...rules.faults,
      ...(header === undefined ? [] : faultsInHeader(String(header))),
    ];
    this.hasFaults = faults.length > 0;
    if (this.hasFaults) this.checkFaults(faults, source);
    const { rateLimit = call.profile.rateLimit } = scope.settings;
    if (rateLimit) {
      this.permit = scope.limiter.admit(call, rateLimit);
      Object.assign(headers, this.permit.headers);
    }
    this.giveRuleBack = rules.reserve();
    for (const { id } of queued) scope.faults.remove(id);
    this.entry.planned = faults;
    return faults;
  }

  private checkFaults(faults: readonly Fault[], { isStream, isLive }: Source): void {
    try {
      checkFaults(faults, { format: this.arrival.call.operation.format, isStream, isLive });
    } catch (error) {
      // The client sees a failure, but not the one that its test asked for.
      this.arrival.scope.report(messageOf(error));
      throw error;
    }
  }

  private withFaults(reply: Reply, faults: readonly Fault[]): Reply {
    if (faults.length === 0) return reply;
    const { profile, operation } = this.arrival.call;
    const fired = (fault: Fault): void => {
      this.entry.fired.push({ fault, at: this.elapsed, afterEvents: this.entry.events });
      if (withholdsAnswer(fault)) this.giveBack();
    };
    return applyFaults(reply, faults, { profile, operation, fired });
  }

  private play(reply: Reply): void {
    if (this.isOver) return;
    const { call, scope, response, headers } = this.arrival;
    const { speed } = scope.settings;
    const { source = "generated" } = this.entry;
    headers["x-tokentape-source"] = source;
    this.entry.responseHeaders = reply.headers;
    this.player = new Player(response, reply, {
      clock: this.services.clock,
      startedAt: this.startedAt,
      speed: speed === "max" ? Infinity : speed,
      silence: call.profile,
      isEmulated: source === "generated" || source === "rule",
      extraHeaders: headers,
      whole: reply === this.opened?.reply ? this.opened.whole : undefined,
      observer: this,
    });
    this.player.start();
  }

  /** The client did not get its answer, so its retry must. */
  private giveBack(): void {
    if (this.isGivenBack) return;
    this.isGivenBack = true;
    this.opened?.giveBack?.();
    this.giveRuleBack?.();
  }

  private outcome(): Outcome {
    const { ending, entry } = this;
    if (this.isGivenBack || (ending && ending !== "finish")) return "faulted";
    const isWhole = ending ? this.arrival.response.writableFinished : this.opened?.isComplete?.();
    if (!isWhole) return "aborted";
    return entry.fired.every(({ fault }) => isHarmless(fault)) ? "completed" : "faulted";
  }

  /** Ends the response at once, as its scope is closed. */
  cutOff(): void {
    // A response that is all written has only to be flushed, and its connection may already carry the next.
    if (this.ending !== "finish" || !this.arrival.response.writableFinished) this.arrival.response.destroy();
    this.close();
  }

  private close(): void {
    if (this.isOver) return;
    const { entry, services } = this;
    const { scope, call } = this.arrival;
    const outcome = this.outcome();
    const wasStruck = entry.fired.length > 0;
    this.player?.stop();
    if (wasStruck && this.ending !== "finish") this.giveBack();
    services.log.close(entry);
    entry.noteEnd(this.elapsed, outcome);
    this.controller?.abort((wasStruck ? "fault" : "client") satisfies AbortReason);
    this.permit?.release(() => entry.tokens);
    scope.openResponses.removeNode(this.place);
    scope.lastUsedAt = services.clock.now();
    if (entry.planned.length > entry.fired.length) this.reportUnreached();
    services.totals.open--;
    services.totals.count(services.profiles.has(call.profile.name) ? call.profile.name : "other", entry);
    for (const listener of services.listeners) listener(entry);
  }

  private reportUnreached(): void {
    const { entry } = this;
    for (const fault of entry.unreached) {
      const where = `${entry.provider} request ${entry.id} was ${entry.outcome} after ${entry.events} events`;
      this.arrival.scope.report(`The fault ${JSON.stringify(fault)} was never reached: ${where}.`);
    }
  }
}

function suits(faults: readonly Fault[], target: Parameters<typeof checkFaults>[1]): boolean {
  try {
    checkFaults(faults, target);
    return true;
  } catch {
    return false;
  }
}

function faultsInHeader(header: string): Fault[] {
  try {
    // Node reads header bytes as Latin-1, and curl sends UTF-8.
    const bytes = Buffer.from(header, "latin1");
    return parseFaults(isUtf8(bytes) ? bytes.toString() : header, "x-tokentape-fault");
  } catch (error) {
    throw error instanceof TapeError ? new Refusal(400, error.message) : error;
  }
}
