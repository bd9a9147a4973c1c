import { messageFrom } from "../../cassettes/socket.js";
import { isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import type { Clock } from "../../core/clock.js";
import { frameOf, markerFrame } from "../../core/frame.js";
import {
  CLOSE_CODES,
  closeMessage,
  PROTOCOL_HEADER,
  type SocketMessage,
  SWITCHING_PROTOCOLS,
} from "../../core/socket.js";
import { encodeMessage, webSocket } from "../../framing/websocket.js";
import type { Agreement } from "../../matching/matcher.js";
import { type AudioMessage, audioMessageOf, samplesOf } from "../../protocols/audio-message.js";
import { TapeError } from "../../support/errors.js";
import { FrameQueue } from "../live/frame-queue.js";
import type { Opened } from "../source.js";
import { AudioPace } from "./audio-pace.js";
import { Follower } from "./follower.js";
import type { MessageMatcher } from "./message-matcher.js";
import type { RecordedSession, ServerMessage } from "./recording.js";
import type { SocketMiss } from "./session-miss.js";

/** A client's audio may lag behind its other messages, but not for this long. */
const LAG_MS = 1000;

interface ReplayObserver {
  /** This recording answers from now on. Returns the way to give it back. */
  chose(recording: RecordedSession): () => void;
  missed(miss: SocketMiss): void;
  failed(error: unknown): void;
}

/** Plays the first of the recordings that agree with the client, as far as what the client has sent allows. */
export class SocketReplay {
  private readonly queue = new FrameQueue(() => {});
  private readonly pace = new AudioPace();
  private followers: readonly Follower[];
  /** How many of the server's messages have been queued, and how many of those have been sent. */
  private given = 0;
  private played = 0;
  /** The time of the last frame queued. The recorded client's own delays are left out of it. */
  private time: number;
  /** Whether an answer has ended since the client last sent anything. */
  private isAnswered = false;
  private isOver = false;
  private giveBack: () => void;
  private stopWaiting: (() => void) | undefined;

  constructor(
    recordings: readonly RecordedSession[],
    handshake: Agreement,
    private readonly matcher: MessageMatcher,
    private readonly clock: Clock,
    private readonly observer: ReplayObserver,
  ) {
    this.followers = recordings.map((recording) => new Follower(recording, handshake, matcher));
    const { recording } = this.playing;
    this.time = recording.take.headersAt;
    this.giveBack = observer.chose(recording);
  }

  open(): Opened {
    const { take, session } = this.playing.recording;
    const headers = selectHeaders(take.headers, (name) => !isTransportHeader(name));
    if (session.protocol) headers[PROTOCOL_HEADER] = session.protocol;
    this.guarded(() => this.release(false));
    const isComplete = (): boolean => {
      const { recording, messages } = this.playing;
      return this.played === recording.fromServer.length && messages === recording.whole.messages;
    };
    return {
      reply: {
        status: SWITCHING_PROTOCOLS,
        headers,
        headAt: take.headersAt,
        body: this.queue.take(),
        framing: webSocket,
      },
      giveBack: () => this.giveBack(),
      isComplete,
    };
  }

  receive(message: SocketMessage): void {
    if (this.isOver || message.type === "close") return;
    this.stopWaiting?.();
    this.isAnswered = false;
    this.guarded(() => {
      const audio = audioMessageOf(message);
      if (audio) this.receiveAudio(message, audio);
      else {
        const sent = this.matcher.sent(message);
        const { messages: count } = this.playing;
        this.narrow((follower) => follower.takeMessage(sent), { kind: "message", count, message, sent });
      }
      if (!this.isOver) this.awaitPause();
    });
  }

  stop(): void {
    this.isOver = true;
    this.stopWaiting?.();
  }

  /** The recording that plays, if every one keeps answers back until the client sends more. */
  get held(): Follower | undefined {
    const isHeld = ({ recording }: Follower): boolean => this.given < recording.fromServer.length;
    return !this.isOver && this.played === this.given && this.followers.every(isHeld)
      ? this.playing
      : undefined;
  }

  /** Ends the session with these, once all that is queued has been sent. */
  endWith(messages: readonly SocketMessage[]): void {
    for (const message of messages) this.push(message, 0);
    this.queue.end("finish");
  }

  private get playing(): Follower {
    return this.followers[0] as Follower;
  }

  private guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (error instanceof TapeError) this.miss({ kind: "unplayable", reason: error.message });
      else this.observer.failed(error);
    }
  }

  private receiveAudio(message: SocketMessage, audio: AudioMessage): void {
    const samples = samplesOf(audio);
    this.pace.note(samples.length, this.clock.now());
    const { playing } = this;
    const { audioBytes } = playing;
    const formats = new Map(
      this.followers.map((follower) => [follower, follower.otherFormat(message, audio)]),
    );
    const agrees = (follower: Follower): boolean => {
      if (formats.get(follower)) return false;
      if (!follower.takesAnyAudio) return follower.takeAudio(samples);
      follower.skipAudio(samples.length, this.pace.isFile, this.given);
      return true;
    };
    this.narrow(agrees, formats.get(playing) ?? { kind: "audio", audioBytes });
  }

  /** What a client has not sent shows only when it stops. */
  private awaitPause(): void {
    const { takesAnyAudio, lacksAudio, audioBytes } = this.playing;
    const after = (ms: number, step: () => void): void => {
      this.stopWaiting = this.clock.at(this.clock.now() + ms, () => this.guarded(step));
    };
    if (lacksAudio)
      after(LAG_MS, () => this.narrow((one) => !one.lacksAudio, { kind: "short audio", audioBytes }));
    else if (takesAnyAudio && this.pace.hasAudio && !this.isAnswered) {
      after(this.pace.pauseMs, () => {
        this.pace.reset();
        for (const follower of this.followers) if (follower.takesAnyAudio) follower.endTurn(this.given);
        this.release(true);
      });
    }
  }

  /** Keeps the recordings that agree, and goes on with the first of them. */
  private narrow(agrees: (follower: Follower) => boolean, otherwise: SocketMiss["cause"]): void {
    const before = this.playing.recording;
    const agreeing = this.followers.filter(agrees);
    // Two sessions are never spliced: another takes over only if it would have sent the same so far.
    const chosen = agreeing.findIndex(({ recording }) => this.couldHaveBegun(recording));
    if (chosen === -1) {
      this.miss(agreeing[0] ? { kind: "spliced", fitting: agreeing[0].recording } : otherwise);
      return;
    }
    this.followers = agreeing.slice(chosen);
    const { recording } = this.playing;
    if (recording !== before) {
      this.giveBack();
      this.giveBack = this.observer.chose(recording);
    }
    this.release(true);
  }

  private miss(cause: SocketMiss["cause"]): void {
    this.stop();
    this.observer.missed({ cause, recordings: this.followers.map(({ recording }) => recording) });
  }

  private couldHaveBegun(recording: RecordedSession): boolean {
    const { recording: playing } = this.playing;
    const isSame = ({ message }: ServerMessage, index: number): boolean => {
      const other = recording.fromServer[index];
      return other !== undefined && this.matcher.isSame(message, other.message);
    };
    return recording === playing || playing.fromServer.slice(0, this.given).every(isSame);
  }

  /** Queues the server's messages that are due, each at its recorded distance from what came before it. */
  private release(isAfterClient: boolean): void {
    const { playing } = this;
    const { fromServer, whole, audio } = playing.recording;
    const first = this.given;
    let end = first;
    while (end < fromServer.length && playing.hasReached((fromServer[end] as ServerMessage).after)) end++;
    const isLast = end === fromServer.length && playing.hasReached(whole);
    if (end > first) {
      const due = fromServer.slice(first, end);
      const recorded = due.map(({ message }) => messageFrom(message));
      const { substitution } = playing.values;
      const bound = substitution.inFrames(
        recorded.map(({ data }) => data),
        undefined,
      );
      if (substitution.problem) throw new TapeError(substitution.problem);
      // The pause moves the start of what follows to the moment at which the player gets here.
      if (isAfterClient) this.queue.push(markerFrame(this.time, { pause: { ms: 0 } }));
      for (const [index, { message, since }] of due.entries()) {
        const restored = audio.restore({
          ...(recorded[index] as SocketMessage),
          data: bound[index] as Buffer,
        });
        this.push(restored, this.gapTo(message[0], since, first + index));
      }
      this.given = end;
      this.isAnswered = playing.takesAnyAudio && due.some(({ message }) => this.matcher.endsAnswer(message));
      if (this.isAnswered) this.pace.reset();
      const reached = (): void => {
        this.played = end;
      };
      this.queue.push(markerFrame(this.time, { reached }));
    }
    if (isLast) this.endAsRecorded(isAfterClient && end === first);
  }

  private endAsRecorded(startsNow: boolean): void {
    const { session, take, lastHeardAt } = this.playing.recording;
    const { close } = session;
    if (take.ending === "finish" && close?.by !== "server") return;
    this.stop();
    if (startsNow) this.queue.push(markerFrame(this.time, { pause: { ms: 0 } }));
    const gap = this.gapTo(close?.at ?? 0, lastHeardAt, this.given);
    if (close?.by === "server" && close.code !== CLOSE_CODES.broken) {
      this.push(closeMessage("server", close.code, close.reason), gap);
      this.queue.end("finish");
    } else {
      this.queue.push(markerFrame(this.time + gap, {}));
      this.queue.end(take.ending === "reset" ? "reset" : "close");
    }
  }

  /** From the later of the client's last message and the server's one before `index`. */
  private gapTo(at: number, since: number, index: number): number {
    return Math.max(0, at - Math.max(since, this.playing.recording.fromServer[index - 1]?.message[0] ?? 0));
  }

  private push(message: SocketMessage, gap: number): void {
    this.time += gap;
    this.queue.push(frameOf(this.time, encodeMessage(message), { isEvent: message.type !== "close" }));
  }
}
