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
import type { SentRequest } from "../../matching/binder.js";
import type { Agreement } from "../../matching/matcher.js";
import { FrameQueue } from "../live/frame-queue.js";
import type { Opened } from "../source.js";
import { areAlike, idsIn } from "./likeness.js";
import type { MessageMatcher, Recording } from "./recording.js";
import { SessionValues } from "./session-values.js";

/** A recording that agrees with all that the client has sent so far. */
export interface Candidate {
  readonly recording: Recording;
  readonly values: SessionValues;
  /** Whether it lies in a subfolder other than the scope's own, and so may be another test's. */
  readonly isBorrowed: boolean;
}

/** A message that no recording has in its place. */
export interface Unexpected {
  readonly kind: "unexpected";
  /** How many came before it. */
  readonly count: number;
  readonly sent: SentRequest;
  readonly recordings: readonly Recording[];
}

/** The client's messages fit only `fitting`, and it has been sent something else from `played`. */
export interface Crossed {
  readonly kind: "crossed";
  readonly played: Recording;
  readonly fitting: Recording;
}

/** Borrowed recordings that the client's messages do not tell apart, and that go on differently. */
export interface Ambiguous {
  readonly kind: "ambiguous";
  readonly recordings: readonly Recording[];
}

export type SocketMiss = Unexpected | Crossed | Ambiguous;

export interface ReplayObserver {
  /** This recording answers from now on. Returns the way to give it back. */
  chose(recording: Recording): () => void;
  missed(miss: SocketMiss): void;
}

export function candidateOf(recording: Recording, agreement: Agreement, folder: string): Candidate {
  const values = new SessionValues();
  values.add(agreement);
  return { recording, values, isBorrowed: ![folder, ""].includes(recording.file.folder) };
}

/** Plays the first of the recordings that agree with the client, up to its next message from the client. */
export class SocketReplay {
  private readonly queue = new FrameQueue(() => {});
  private received = 0;
  /** The server's messages so far, as the client gets them. */
  private readonly given: StoredMessage[] = [];
  /** How many of the client's messages have had all their answers sent. */
  private answered = -1;
  /** The time of the last frame queued. The recorded client's own delays are left out of it. */
  private time: number;
  private isOver = false;
  private isAllPlayed = false;
  private giveBack: () => void;

  constructor(
    private candidates: readonly Candidate[],
    private readonly matcher: MessageMatcher,
    private readonly observer: ReplayObserver,
  ) {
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
      const agreement = this.matcher.compare(recording.expected(count), sent, (recorded, named) => {
        // Two sessions that begin alike were given different ids, and the client has heard only one's.
        const place = idsIn(this.given).indexOf(named as string);
        return place !== -1 && idsIn(recording.fromServer)[place] === recorded;
      });
      if (agreement) values.add(agreement);
      return agreement;
    });
    const [first] = agreeing;
    if (!first) {
      this.miss({
        kind: "unexpected",
        count,
        sent,
        recordings: this.candidates.map(({ recording }) => recording),
      });
      return;
    }
    const chosen = agreeing.findIndex(({ recording }) => this.couldHaveBegun(recording));
    if (chosen === -1) {
      this.miss({ kind: "crossed", played: before, fitting: first.recording });
      return;
    }
    this.candidates = agreeing.slice(chosen);
    const { recording } = this.playing;
    const index = recording.clientIndexes[count] as number;
    if (recording !== before) this.changeOver();
    // The pause moves the start of what follows to the moment at which the player gets here.
    this.queue.push(markerFrame(this.time, { pause: { ms: 0 } }));
    this.release((recording.session.messages[index] as StoredMessage)[0]);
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

  private miss(miss: SocketMiss): void {
    this.isOver = true;
    this.observer.missed(miss);
  }

  /** Whether all that the client has been sent could have come from this recording. */
  private couldHaveBegun(recording: Recording): boolean {
    const { recording: playing } = this.playing;
    const { length } = this.given;
    if (recording === playing) return true;
    return (
      recording.fromServer.length >= length &&
      areAlike(playing.fromServer.slice(0, length), recording.fromServer)
    );
  }

  private changeOver(): void {
    const { recording, values } = this.playing;
    values.rename(idsIn(recording.fromServer.slice(0, this.given.length)), idsIn(this.given));
    this.giveBack();
    this.giveBack = this.observer.chose(recording);
  }

  /** Where the playing recording is borrowed, the first of each other folder that would not send what is `due`. */
  private rivalsTo(due: readonly StoredMessage[]): Recording[] {
    const { recording: playing, isBorrowed } = this.playing;
    if (!isBorrowed) return [];
    const firsts = new Map(
      this.candidates.toReversed().map(({ recording }) => [recording.file.folder, recording]),
    );
    firsts.delete(playing.file.folder);
    const from = this.given.length;
    return [...firsts.values()].filter(
      ({ fromServer }) => !areAlike(due, fromServer.slice(from, from + due.length)),
    );
  }

  /** Queues what the server sent up to the client's next message, at its distance from the recorded time `since`. */
  private release(since: number): void {
    const { recording, values } = this.playing;
    const { close } = recording.session;
    const { received } = this;
    // A client that does not wait for answers may have had its messages recorded among them in another order.
    const due = recording.fromServer.slice(this.given.length, recording.sentBefore(received));
    const rivals = this.rivalsTo(due);
    if (rivals.length > 0) {
      this.miss({ kind: "ambiguous", recordings: [recording, ...rivals] });
      return;
    }
    const start = this.time;
    const gapTo = (at: number): number => Math.max(0, start + at - since - this.time);
    const recorded = due.map(messageFrom);
    const bound =
      due.length > 0
        ? values.substitution.inFrames(
            recorded.map(({ data }) => data),
            undefined,
          )
        : [];
    for (const [index, message] of due.entries()) {
      const [at] = message;
      const { type, data } = recorded[index] as SocketMessage;
      const own = bound[index] as Buffer;
      this.given.push(own === data ? message : [at, "server", own.toString()]);
      this.push({ from: "server", type, data: own }, gapTo(at));
    }
    const isLast = received === recording.clientIndexes.length;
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
