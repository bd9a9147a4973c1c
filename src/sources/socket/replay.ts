import { messageFrom, type StoredMessage } from "../../cassettes/socket.js";
import { isTransportHeader, selectHeaders } from "../../cassettes/take.js";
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
import type { SentRequest } from "../../matching/sent-request.js";
import { FrameQueue } from "../live/frame-queue.js";
import type { Opened } from "../source.js";
import type { MessageMatcher, Recording } from "./recording.js";
import { SessionValues } from "./session-values.js";

/** A recording that agrees with all that the client has sent so far. */
interface Candidate {
  readonly recording: Recording;
  readonly values: SessionValues;
}

/** A message of the client that the session cannot go on from. */
export interface SocketMiss {
  /** How many came before it. */
  readonly count: number;
  readonly sent: SentRequest;
  /** Those that agreed until then. The first was playing. */
  readonly recordings: readonly Recording[];
  /** Set if it fits a recording in which the client would have been sent something else by now. */
  readonly fitting: Recording | undefined;
}

interface ReplayObserver {
  /** This recording answers from now on. Returns the way to give it back. */
  chose(recording: Recording): () => void;
  missed(miss: SocketMiss): void;
}

/** Plays the first of the recordings that agree with the client, up to its next message from the client. */
export class SocketReplay {
  private readonly queue = new FrameQueue(() => {});
  private received = 0;
  /** How many of the server's messages have been queued. */
  private given = 0;
  private candidates: readonly Candidate[];
  /** How many of the client's messages have had all their answers sent. */
  private answered = -1;
  /** The time of the last frame queued. The recorded client's own delays are left out of it. */
  private time: number;
  private isOver = false;
  private isAllPlayed = false;
  private giveBack: () => void;

  constructor(
    recordings: readonly Recording[],
    handshake: Agreement,
    private readonly matcher: MessageMatcher,
    private readonly observer: ReplayObserver,
  ) {
    this.candidates = recordings.map((recording) => ({ recording, values: new SessionValues(handshake) }));
    const { recording } = this.playing;
    this.time = recording.take.headersAt;
    this.giveBack = observer.chose(recording);
  }

  open(): Opened {
    const { take, session } = this.playing.recording;
    const headers = selectHeaders(take.headers, (name) => !isTransportHeader(name));
    if (session.protocol) headers[PROTOCOL_HEADER] = session.protocol;
    this.release(take.headersAt);
    return {
      reply: {
        status: SWITCHING_PROTOCOLS,
        headers,
        headAt: take.headersAt,
        body: this.queue.take(),
        framing: webSocket,
      },
      giveBack: () => this.giveBack(),
      isComplete: () => this.isAllPlayed,
    };
  }

  receive(message: SocketMessage): void {
    if (this.isOver || message.type === "close") return;
    const count = this.received++;
    const sent = this.matcher.sent(message);
    const before = this.playing.recording;
    const agreeing = this.candidates.filter(({ recording, values }) => {
      const agreement = this.matcher.compare(recording.expected(count), sent);
      if (agreement) values.add(agreement);
      return agreement;
    });
    // Two sessions are never spliced: another takes over only if it would have sent the same so far.
    const chosen = agreeing.findIndex(({ recording }) => this.couldHaveBegun(recording));
    if (chosen === -1) {
      const recordings = this.candidates.map(({ recording }) => recording);
      this.isOver = true;
      this.observer.missed({ count, sent, recordings, fitting: agreeing[0]?.recording });
      return;
    }
    this.candidates = agreeing.slice(chosen);
    const { recording } = this.playing;
    if (recording !== before) {
      this.giveBack();
      this.giveBack = this.observer.chose(recording);
    }
    // The pause moves the start of what follows to the moment at which the player gets here.
    this.queue.push(markerFrame(this.time, { pause: { ms: 0 } }));
    this.release((recording.fromClient[count] as StoredMessage)[0]);
  }

  /** The client's message that is waited for now, if every recording has one there and keeps answers back until it comes. */
  get awaited(): { recording: Recording; count: number } | undefined {
    const isHeld = ({ recording }: Candidate): boolean =>
      recording.sentBefore(this.received) < recording.fromServer.length;
    if (this.isOver || this.answered < this.received || !this.candidates.every(isHeld)) return undefined;
    return { recording: this.playing.recording, count: this.received };
  }

  /** Ends the session with these, once all that is queued has been sent. */
  endWith(messages: readonly SocketMessage[]): void {
    for (const message of messages) this.push(message, 0);
    this.queue.end("finish");
  }

  private get playing(): Candidate {
    return this.candidates[0] as Candidate;
  }

  private couldHaveBegun(recording: Recording): boolean {
    const { recording: playing } = this.playing;
    const isSame = (message: StoredMessage, index: number): boolean => {
      const other = recording.fromServer[index];
      return other !== undefined && this.matcher.isSame(message, other);
    };
    return recording === playing || playing.fromServer.slice(0, this.given).every(isSame);
  }

  /** Queues what the server sent up to the client's next message, at its distance from the recorded time `since`. */
  private release(since: number): void {
    const { recording, values } = this.playing;
    const { close } = recording.session;
    const { received } = this;
    // A client that does not wait for answers may have had its messages recorded among them in another order.
    const due = recording.fromServer.slice(this.given, recording.sentBefore(received));
    this.given += due.length;
    const start = this.time;
    const gapTo = (at: number): number => Math.max(0, start + at - since - this.time);
    const recorded = due.map(messageFrom);
    const bodies = recorded.map(({ data }) => data);
    const bound = due.length > 0 ? values.substitution.inFrames(bodies, undefined) : [];
    for (const [index, [at]] of due.entries())
      this.push({ ...(recorded[index] as SocketMessage), data: bound[index] as Buffer }, gapTo(at));
    const isLast = received === recording.fromClient.length;
    const reached = (): void => {
      this.answered = received;
      this.isAllPlayed = isLast;
    };
    this.queue.push(markerFrame(this.time, { reached }));
    if (!isLast) return;

    const { ending } = recording.take;
    if (ending === "finish" && close?.by !== "server") return;
    this.isOver = true;
    const gap = gapTo(close?.at ?? 0);
    if (close?.by === "server" && close.code !== CLOSE_CODES.broken) {
      this.push(closeMessage("server", close.code, close.reason), gap);
      this.queue.end("finish");
    } else {
      this.queue.push(markerFrame(this.time + gap, {}));
      this.queue.end(ending === "reset" ? "reset" : "close");
    }
  }

  private push(message: SocketMessage, gap: number): void {
    this.time += gap;
    this.queue.push(frameOf(this.time, encodeMessage(message), { isEvent: message.type !== "close" }));
  }
}
