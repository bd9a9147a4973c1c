import type { IncomingHttpHeaders } from "node:http";
import type { CausingRequest } from "../../cassettes/schema.js";
import { isTransportHeader, type RawTake, selectHeaders } from "../../cassettes/take.js";
import type { Clock } from "../../core/clock.js";
import { frameOf } from "../../core/frame.js";
import type { Framing, Splitter } from "../../core/framing.js";
import type { Reply } from "../../core/reply.js";
import { isEmulated } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import type { Dialect } from "../../protocols/dialect.js";
import type { Operation } from "../../protocols/operation.js";
import { StreamFollower } from "../../protocols/stream-follower.js";
import { codeOf, Refusal } from "../../support/errors.js";
import { LIMITS, megabytes } from "../../support/limits.js";

import type { AbortReason, Playing } from "../source.js";
import { plainTokens } from "../token-counter.js";

import { Capture } from "./capture.js";
import type { Connections, Flow, UpstreamEnding, UpstreamListener } from "./connection.js";
import { FrameQueue } from "./frame-queue.js";
import type { Outbound } from "./outbound.js";

export interface RelayOptions {
  readonly outbound: Outbound;
  readonly operation: Operation;
  readonly dialect: Dialect;
  readonly playing: Pick<Playing, "startedAt" | "signal">;
  readonly clock: Clock;
  /** Told why a response that is being passed on cannot be stored. */
  readonly onAbandoned: (reason: string) => void;
  /** Told of the first frame that its framing finds damaged. */
  readonly onDamage: (problem: string) => void;
  /** Told the text of each frame of a stream. */
  readonly onText?: (text: string) => void;
  /** Called once, with what there is to store, if anything. The response ends only after it resolves. */
  readonly conclude: (take: RawTake | undefined) => Promise<void>;
}

const LINGER_MS = 20;

/** Passes one live response on, frame by frame, while capturing it. */
export class Relay implements UpstreamListener {
  readonly reply: Promise<Reply>;
  private readonly capture: Capture;
  private resolveReply!: (reply: Reply) => void;
  private rejectReply!: (error: Error) => void;
  private readonly queue = new FrameQueue(() => this.flow?.resume());
  /** When the request came, which is where the times of the frames start. */
  private readonly recordedAt: string;
  private follower: StreamFollower | undefined;
  private flow: Flow | undefined;
  private splitter: Splitter | undefined;
  private response: { status: number; headers: IncomingHttpHeaders; headersAt: number } | undefined;
  private framing: Framing | undefined;
  private isOver = false;
  private isDamaged = false;

  constructor(
    connections: Connections,
    private readonly options: RelayOptions,
  ) {
    const { signal } = options.playing;
    this.recordedAt = new Date(Date.now() - this.elapsed).toISOString();
    this.capture = new Capture(options.onAbandoned);

    this.reply = new Promise((resolve, reject) => {
      this.resolveReply = resolve;
      this.rejectReply = reject;
    });
    this.flow = connections.send(options.outbound, signal, this);
    signal.addEventListener("abort", () => this.abandon(signal.reason as AbortReason));
  }

  /** Whether the stream has said that it is over, for better or worse. */
  get hasEnded(): boolean {
    return this.follower?.end !== undefined;
  }

  /** Notes that a request which feeds this stream has just come. Returns the way to take that back. */
  noteCause(cause: CausingRequest): () => void {
    return this.capture.noteCause(this.elapsed, cause);
  }

  /** Milliseconds since the request. */
  private get elapsed(): number {
    return this.options.clock.now() - this.options.playing.startedAt;
  }

  head(status: number, headers: IncomingHttpHeaders): void {
    const { operation, dialect, outbound } = this.options;
    const { location } = headers;
    // Read against our own URL, a path would lose its scope and provider.
    if (typeof location === "string" && /^\/(?!\/)/.test(location)) {
      const absolute = outbound.origin + location;
      if (absolute.startsWith(`${outbound.root}/`)) headers.location = absolute;
    }
    const encoding = headers["content-encoding"];
    if (encoding) this.capture.abandon(`its encoding, ${encoding}, cannot be read`);
    else this.framing = framingOf({ status, headers }, operation.framing);
    this.splitter = this.framing?.splitter();
    this.follower = this.framing && new StreamFollower(this.framing, operation, dialect);
    this.response = { status, headers, headersAt: this.elapsed };
    const describesBody = (name: string): boolean =>
      name === "content-encoding" || (name === "content-length" && outbound.method === "HEAD");
    this.resolveReply({
      status,
      headers: selectHeaders(headers, (name) => !isTransportHeader(name) || describesBody(name)),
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
      this.capture.abandon(`one event passed the limit of ${megabytes(LIMITS.eventBytes)}`);
      this.pass(splitter.flush());
    }
    // Nothing past the capture limit is recorded, so there no time is lost by waiting for the client.
    if (this.queue.waitingBytes > LIMITS.captureBytes) this.flow?.pause();
  }

  end(ending: UpstreamEnding): void {
    this.pass(this.splitter?.flush() ?? []);
    if (!this.splitter) {
      const { operation } = this.options;
      const body = operation.codec && Buffer.concat(this.capture.pieces.map(({ bytes }) => bytes)).toString();
      this.queue.push(frameOf(this.elapsed, "", { tokens: body ? plainTokens(this.options, body) : 0 }));
    }
    void this.conclude(ending).then(() => this.queue.end(ending));
  }

  unreachable(error: Error): void {
    const cause = codeOf(error) && !error.message ? codeOf(error) : error.message;
    this.rejectReply(new Refusal(502, `tokentape cannot reach ${this.options.outbound.origin}: ${cause}`));
    void this.conclude(undefined);
  }

  private pass(pieces: readonly Buffer[]): void {
    const { framing } = this;
    const at = this.elapsed;
    for (const bytes of pieces) {
      const hadEnded = this.hasEnded;
      const tokens = this.follower?.push(bytes) ?? 0;
      const isEvent = framing?.isEvent(bytes);
      this.capture.add({ at, bytes });
      if (isEvent) this.options.onText?.(framing?.textOf(bytes) ?? "");
      else if (!this.isDamaged) this.checkForDamage(bytes);
      if (this.hasEnded && !hadEnded) this.holdLastEvent();
      this.queue.push(frameOf(at, bytes, { isEvent, tokens }));
    }
  }

  private checkForDamage(frame: Buffer): void {
    const damage = this.framing?.damage?.(frame);
    if (!damage) return;
    this.isDamaged = true;
    this.options.onDamage(`frame ${this.capture.pieces.length} is damaged (${damage})`);
  }

  /** To many clients the last event is the end, so it too waits for the take to be on disk, unless the provider lingers. */
  private holdLastEvent(): void {
    this.queue.holdBack();
    setTimeout(() => this.isOver || this.queue.release(), LINGER_MS);
  }

  private abandon(reason: AbortReason): void {
    if (this.isOver) return;
    this.rejectReply(new Refusal(499, "The client left."));
    if (!this.hasEnded) {
      // A stream that answers no question has no end of its own.
      const isListened =
        this.framing && this.options.outbound.method === "GET" && !this.options.operation.codec;
      void this.conclude(reason !== "client" ? undefined : isListened ? "open" : "cut");
      return;
    }
    this.pass(this.splitter?.flush() ?? []);
    void this.conclude("finish");
  }

  private conclude(ending: RawTake["ending"] | undefined): Promise<void> {
    this.isOver = true;
    const { response, recordedAt } = this;
    const { pieces, causes, abandoned } = this.capture;
    if (!ending || !response || abandoned) return this.options.conclude(undefined);
    const { root } = this.options.outbound;
    return this.options.conclude({
      baseUrl: root,
      recordedAt,
      synthetic: isEmulated(response.headers) || undefined,
      ...response,
      ending,
      pieces,
      causes,
    });
  }
}
