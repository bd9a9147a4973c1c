import type { IncomingHttpHeaders } from "node:http";
import { isTransportHeader, type RawTake, selectHeaders } from "../../cassettes/take.js";
import type { Clock } from "../../core/clock.js";
import { codeOf, Refusal } from "../../core/errors.js";
import { frameOf } from "../../core/frame.js";
import type { Framing, Splitter } from "../../core/framing.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import type { Reply } from "../../core/reply.js";
import { isEmulated } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import type { StreamFollower } from "../../protocols/stream-follower.js";
import type { Call } from "../call.js";
import type { AbortReason, Playing } from "../source.js";
import { plainTokens } from "../token-counter.js";
import type { Capture } from "./capture.js";
import type { Connections, Flow, ResponseListener, UpstreamEnding } from "./connection.js";
import { FrameQueue } from "./frame-queue.js";
import type { Outbound } from "./outbound.js";
import { relativeLocation } from "./target.js";

export interface RelayOptions {
  readonly call: Call;
  readonly outbound: Outbound;
  readonly capture: Capture;
  readonly playing: Playing;
  readonly clock: Clock;
  /** Called once, with what there is to store, if anything. The response ends only after it resolves. */
  readonly conclude: (take: RawTake | undefined) => Promise<void>;
}

const LINGER_MS = 20;

/** Passes one live response on, frame by frame, while capturing it. */
export class Relay implements ResponseListener {
  readonly reply: Promise<Reply>;
  private resolveReply!: (reply: Reply) => void;
  private rejectReply!: (error: Error) => void;
  private readonly queue = new FrameQueue(() => this.flow?.resume());
  private readonly recordedAt = new Date().toISOString();
  private follower: StreamFollower | undefined;
  private flow: Flow | undefined;
  private splitter: Splitter | undefined;
  private response: { status: number; headers: IncomingHttpHeaders; headersAt: number } | undefined;
  private framing: Framing | undefined;
  private isOver = false;

  constructor(
    connections: Connections,
    private readonly options: RelayOptions,
  ) {
    const { signal } = options.playing;

    this.reply = new Promise((resolve, reject) => {
      this.resolveReply = resolve;
      this.rejectReply = reject;
    });
    this.flow = connections.send(options.outbound, signal, this);
    signal.addEventListener("abort", () => this.abandon(signal.reason as AbortReason));
  }

  /** Milliseconds since the request. */
  get elapsed(): number {
    return this.options.clock.now() - this.options.playing.startedAt;
  }

  head(status: number, headers: IncomingHttpHeaders): void {
    const { call, outbound, capture } = this.options;
    if (typeof headers.location === "string") {
      headers.location = relativeLocation(headers.location, outbound, call.content.raw.target);
    }
    const encoding = headers["content-encoding"];
    if (encoding) capture.abandon(`its encoding, ${encoding}, cannot be read`);
    else this.framing = framingOf({ status, headers }, call.operation.framing);
    this.splitter = this.framing?.splitter();
    this.follower = this.framing && call.follow(this.framing);
    this.response = { status, headers, headersAt: this.elapsed };
    this.resolveReply({
      status,
      headers: selectHeaders(headers, (name) => !isTransportHeader(name) || name === "content-encoding"),
      headAt: 0,
      body: this.queue.take(),
      framing: this.framing,
      isLive: true,
    });
  }

  data(bytes: Buffer): void {
    const { splitter } = this;
    this.pass(splitter?.push(bytes) ?? [bytes]);
    if (splitter && splitter.pendingBytes > LIMITS.eventBytes) {
      this.options.capture.abandon(`one event passed the limit of ${megabytes(LIMITS.eventBytes)}`);
      this.pass(splitter.flush());
    }
    // Nothing past the capture limit is recorded, so there no time is lost by waiting for the client.
    if (this.queue.waitingBytes > LIMITS.captureBytes) this.flow?.pause();
  }

  end(ending: UpstreamEnding): void {
    const { call, capture } = this.options;
    this.pass(this.splitter?.flush() ?? []);
    if (!this.splitter && call.operation.codec) {
      const tokens = plainTokens(call, Buffer.concat(capture.pieces.map(({ bytes }) => bytes)).toString());
      this.queue.push(frameOf(this.elapsed, "", { tokens }));
    }
    void this.conclude(ending).then(() => this.queue.end(ending));
  }

  unreachable(error: Error): void {
    const cause = codeOf(error) && !error.message ? codeOf(error) : error.message;
    this.rejectReply(new Refusal(502, `tokentape cannot reach ${this.options.outbound.origin}: ${cause}`));
    void this.conclude(undefined);
  }

  private pass(pieces: readonly Buffer[]): void {
    const { capture } = this.options;
    const at = this.elapsed;
    for (const bytes of pieces) {
      const tokens = this.follower?.push(bytes) ?? 0;
      capture.add({ at, bytes }, this.framing?.textOf(bytes));
      if (this.follower?.end && !capture.hasEnded) {
        capture.hasEnded = true;
        this.holdLastEvent();
      }
      this.queue.push(frameOf(at, bytes, { isEvent: this.framing?.isEvent(bytes), tokens }));
    }
  }

  /** To many clients the last event is the end, so it too waits for the take to be on disk, unless the provider lingers. */
  private holdLastEvent(): void {
    this.queue.holdBack();
    setTimeout(() => this.isOver || this.queue.release(), LINGER_MS);
  }

  private abandon(reason: AbortReason): void {
    if (this.isOver) return;
    this.rejectReply(new Refusal(499, "The client left."));
    if (!this.options.capture.hasEnded) {
      void this.conclude(reason === "client" ? "cut" : undefined);
      return;
    }
    this.pass(this.splitter?.flush() ?? []);
    void this.conclude("finish");
  }

  private conclude(ending: RawTake["ending"] | undefined): Promise<void> {
    this.isOver = true;
    const { response, recordedAt } = this;
    const { pieces, causes, abandoned } = this.options.capture;
    if (!ending || !response || abandoned) return this.options.conclude(undefined);
    return this.options.conclude({
      recordedAt,
      synthetic: isEmulated(response.headers) || undefined,
      ...response,
      ending,
      pieces,
      causes,
    });
  }
}
