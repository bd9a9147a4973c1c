import type { Clock } from "../core/clock.js";
import { batchOf, type Frame, type FrameBatch, type Marker, NO_BYTES, type Pause } from "../core/frame.js";
import type { Ending, FrameChain, HeaderMap, Reply } from "../core/reply.js";
import type { HeaderList, Sink } from "../core/sink.js";
import { TickQueue } from "../support/tick-queue.js";
import { GzipEncoder } from "./gzip.js";

/** What a provider does while it has nothing to say. */
export interface Silence {
  readonly heartbeatMs: number | null;
  readonly readTimeoutMs: number | null;
}

export interface PlayerObserver {
  headSent(status: number): void;
  sent(batch: FrameBatch): void;
  /** The player has done all that the reply asked, or met the read timeout. */
  ended(how: Ending | "timeout"): void;
  failed(error: unknown): void;
}

export interface PlayerOptions {
  readonly clock: Clock;
  readonly startedAt: number;
  /** `Infinity` waits for nothing but pauses. */
  readonly speed: number;
  /** Applies in pauses, and in the gaps of an emulated reply. Recorded gaps are left as they were. */
  readonly silence: Silence;
  readonly isEmulated: boolean;
  readonly extraHeaders: HeaderMap;
  /** All the frames of a body that finishes and has no marker, if they are joined already. */
  readonly whole: FrameBatch | undefined;
  readonly observer: PlayerObserver;
}

const DEFAULT_HEARTBEAT_MS = 1000;
const UNWATCHED: Silence = { heartbeatMs: null, readTimeoutMs: null };
/** Bounds how far the count of delivered events runs ahead of a slow reader. */
const BATCH_BYTES = 1024 * 1024;

/** Shared, so that many long responses together take no more of a tick than one. */
const resumptions = new TickQueue();

/** Plays one reply into one sink, to absolute deadlines, with all due frames in one write. */
export class Player {
  private chain: FrameChain;
  private position = 0;
  /** The index of the last frame whose marker has been played. */
  private playedMarkerAt = -1;
  /** The time at which the reply's own times start. Pauses move it. */
  private origin: number;
  private lastByteAt: number;
  private readonly speed: number;
  /** Set if all of the body can go in one write that is already made. */
  private readonly whole: FrameBatch | undefined;
  private readonly gzip: GzipEncoder | undefined;
  private isHeadFlushed = false;
  private isStopped = false;
  private cancelWait: (() => void) | undefined;

  constructor(
    private readonly sink: Sink,
    private readonly reply: Reply,
    private readonly options: PlayerOptions,
  ) {
    this.chain = reply.body;
    this.origin = options.startedAt;
    this.lastByteAt = options.startedAt;
    this.speed = reply.isLive ? 1 : options.speed;
    this.gzip = reply.isGzipped ? new GzipEncoder() : undefined;
    const { whole } = options;
    this.whole = whole && this.speed === Infinity && whole.bytes.length <= BATCH_BYTES ? whole : undefined;
  }

  /** Whether it is a recording, untouched by any fault, that goes out in one write. */
  get isOneWrite(): boolean {
    const { body } = this.reply;
    return this.whole !== undefined && !body.next && body.ending === "finish";
  }

  start(): void {
    const due = this.dueAt(this.reply.headAt);
    if (due <= this.origin || due <= this.options.clock.now()) this.playHead(0);
    else this.wait(due, this.gapSilence(), () => this.playHead(0));
  }

  /** Leaves nothing running. */
  stop(): void {
    this.isStopped = true;
    this.cancelWait?.();
  }

  private dueAt(at: number): number {
    return this.origin + at / this.speed;
  }

  private playHead(markerIndex: number): void {
    const marker = this.reply.headMarkers?.[markerIndex];
    if (marker) {
      this.playMarker(marker, this.reply.headAt, () => this.playHead(markerIndex + 1));
      return;
    }
    const { status, headers } = this.reply;
    const { extraHeaders } = this.options;
    const head: HeaderList = [];
    for (const name in headers) if (!(name in extraHeaders)) head.push(name, headers[name] as string);
    for (const name in extraHeaders) head.push(name, extraHeaders[name] as string);
    const length = this.knownLength();
    if (length !== undefined) head.push("content-length", String(length));
    this.sink.head(status, head);
    this.options.observer.headSent(status);
    this.pump(this.origin);
  }

  private knownLength(): number | undefined {
    const { chain, reply } = this;
    if (reply.framing || reply.isGzipped || chain.next || chain.ending !== "finish") return undefined;
    if (reply.status === 204 || reply.status === 304) return undefined;
    const length = chain.frames.reduce((sum, frame) => sum + frame.end - frame.start, 0);
    // A provider's answer to HEAD has no body to measure, and states the length itself, if at all.
    return this.sink.omitsBody && length === 0 ? undefined : length;
  }

  /** Sends all that is due. Timers can fire a little early, so `notBefore` counts as reached. */
  private pump(notBefore: number): void {
    while (!this.isStopped) {
      const { chain } = this;
      const now = Math.max(this.options.clock.now(), notBefore);
      const from = this.position;
      const { whole } = this;
      const to = whole?.frameCount ?? this.endOfBatch(now);
      const isLast =
        !chain.next && chain.ending === "finish" && (whole !== undefined || this.onlyMarkersFrom(to, now));
      if (to > from || isLast) {
        this.position = to;
        const batch = whole ?? batchOf(chain.frames, from, to);
        const { bytes } = batch;
        this.options.observer.sent(batch);
        if (isLast) {
          if (!whole) for (const frame of chain.frames.slice(to)) frame.marker?.reached?.();
          this.options.observer.ended("finish");
          this.sink.end(this.gzip?.encode(bytes, true) ?? bytes);
          return;
        }
        if (this.write(bytes, now)) continue;
        // While the socket takes all that it is given, "drain" comes at once, and other requests would never run.
        this.sink.onDrain(() => this.later(() => this.pump(now)));
        return;
      }
      const frame = chain.frames[to];
      if (frame) {
        this.reach(frame, now);
        return;
      }
      if (!chain.next) {
        this.endAbruptly(chain.ending);
        return;
      }
      const next = chain.next();
      if (next instanceof Promise) {
        this.awaitChain(next);
        return;
      }
      this.load(next);
    }
  }

  /**
   * Whether nothing is left to write or wait for. The response must then end with its last bytes: a client that
   * knows their length may use the connection again at once, and a scope that closes would cut it off.
   */
  private onlyMarkersFrom(position: number, now: number): boolean {
    const { frames } = this.chain;
    for (let index = position; index < frames.length; index++) {
      const { start, end, at, marker } = frames[index] as Frame;
      if (end > start || marker?.pause?.ms || this.dueAt(at) > now) return false;
    }
    return true;
  }

  private endOfBatch(now: number): number {
    const { frames } = this.chain;
    const latestAt = this.speed === Infinity ? Infinity : (now - this.origin) * this.speed + 1e-6;
    let end = this.position;
    for (let size = 0; end < frames.length && size < BATCH_BYTES; end++) {
      const frame = frames[end] as Frame;
      if (frame.at > latestAt || (frame.marker && end !== this.playedMarkerAt)) break;
      size += frame.end - frame.start;
    }
    return end;
  }

  /** The next frame is not due yet, or has a marker to play first. */
  private reach(frame: Frame, now: number): void {
    this.flushHead(now);
    const due = this.dueAt(frame.at);
    if (due > now || !frame.marker) {
      this.wait(due, this.gapSilence(), () => this.pump(due));
      return;
    }
    this.playedMarkerAt = this.position;
    this.playMarker(frame.marker, frame.at, () => this.pump(this.dueAt(frame.at)));
  }

  private playMarker({ reached, pause }: Marker, at: number, then: () => void): void {
    reached?.();
    const until = this.options.clock.now() + (pause?.ms ?? 0);
    const resume = (): void => {
      if (pause) this.origin += Math.max(0, until - this.dueAt(at));
      then();
    };
    if (pause?.ms) this.wait(until, this.pauseSilence(pause), resume);
    // A later tick keeps the writes apart, and a long run of markers off the stack.
    else this.later(resume);
  }

  private load(chain: FrameChain): void {
    this.chain = chain;
    this.position = 0;
    this.playedMarkerAt = -1;
  }

  private awaitChain(next: Promise<FrameChain>): void {
    this.flushHead(this.options.clock.now());
    next.then(
      (chain) =>
        this.resume(() => {
          this.load(chain);
          this.pump(this.origin);
        }),
      (error: unknown) => this.options.observer.failed(error),
    );
  }

  private endAbruptly(ending: Ending): void {
    const { clock, observer } = this.options;
    this.flushHead(clock.now());
    if (ending === "hang") {
      this.wait(Infinity, this.pauseSilence({ ms: Infinity }), () => {});
      return;
    }
    observer.ended(ending);
    this.sink.breakOff(ending === "reset" ? "reset" : "close");
  }

  private gapSilence(): Silence {
    return this.options.isEmulated ? this.options.silence : UNWATCHED;
  }

  private pauseSilence({ heartbeats }: Pause): Silence {
    const { silence } = this.options;
    if (heartbeats === undefined) return silence;
    return { ...silence, heartbeatMs: heartbeats ? (silence.heartbeatMs ?? DEFAULT_HEARTBEAT_MS) : null };
  }

  private wait(deadline: number, silence: Silence, then: () => void): void {
    const heartbeat = this.reply.framing?.heartbeat;
    const canBeat = heartbeat !== undefined && this.isHeadFlushed;
    const beatAt = this.lastByteAt + ((canBeat ? silence.heartbeatMs : null) ?? Infinity);
    const timeoutAt = this.lastByteAt + (silence.readTimeoutMs ?? Infinity);
    const wakeAt = Math.min(deadline, beatAt, timeoutAt);
    if (wakeAt === Infinity) return;
    const wake = (): void => {
      if (wakeAt === deadline) {
        then();
      } else if (wakeAt === beatAt) {
        const beat = { bytes: Buffer.from(heartbeat ?? ""), frameCount: 0, events: 0, tokens: 0 };
        this.options.observer.sent(beat);
        this.write(beat.bytes, Math.max(beatAt, this.options.clock.now()));
        this.wait(deadline, silence, then);
      } else {
        this.options.observer.ended("timeout");
        this.sink.destroy();
      }
    };
    this.cancelWait = this.options.clock.at(wakeAt, () => this.resume(wake));
  }

  private later(step: () => void): void {
    resumptions.add(() => this.resume(step));
  }

  /** Frames are made lazily by other code, and a throw from a timer would end the process. */
  private resume(step: () => void): void {
    if (this.isStopped) return;
    try {
      step();
    } catch (error) {
      this.options.observer.failed(error);
    }
  }

  private write(bytes: Buffer, now: number): boolean {
    if (bytes.length === 0) return true;
    this.isHeadFlushed = true;
    this.lastByteAt = now;
    return this.sink.write(this.gzip?.encode(bytes) ?? bytes);
  }

  private flushHead(now: number): void {
    if (this.isHeadFlushed) return;
    this.isHeadFlushed = true;
    this.lastByteAt = now;
    this.sink.write(NO_BYTES);
  }
}
