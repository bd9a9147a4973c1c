import type { Agreement } from "../../cassettes/matcher.js";
import type { SentRequest } from "../../cassettes/matching/binder.js";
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
import { parseObject } from "../../protocols/common/lenient.js";
import { FrameQueue } from "../live/frame-queue.js";
import type { Opened } from "../source.js";
import { idsIn, type MessageMatcher, type Recording } from "./recording.js";
import { SessionValues } from "./session-values.js";

/** A recording that agrees with all that the client has sent so far. */
export interface Candidate {
  readonly recording: Recording;
  readonly values: SessionValues;
}

/** A message that no recording has in its place. */
export interface Unexpected {
  /** How many came before it. */
  readonly count: number;
  readonly sent: SentRequest;
  readonly recordings: readonly Recording[];
}

export interface ReplayObserver {
  /** This recording answers from now on. Returns the way to give it back. */
  chose(recording: Recording): () => void;
  missed(unexpected: Unexpected): void;
}

export function candidateOf(recording: Recording, agreement: Agreement): Candidate {
  const values = new SessionValues();
  values.add(agreement);
  return { recording, values };
}

const fromServer = (messages: readonly StoredMessage[]): StoredMessage[] =>
  messages.filter(([, from]) => from === "server");

function kindOf(message: StoredMessage | undefined): unknown {
  const text = message && messageFrom(message).data.toString();
  return parseObject(text ?? "")?.type ?? text;
}

/** Plays the first of the recordings that agree with the client, up to its next message from the client. */
export class SocketReplay {
  private readonly queue = new FrameQueue(() => {});
  private received = 0;
  /** The server's messages so far, from whichever recording. */
  private readonly given: StoredMessage[] = [];
  /** The index of the playing recording's first message that has not been queued. */
  private position = 0;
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
        const place = idsIn(this.given).indexOf(named);
        return place !== -1 && idsIn(recording.session.messages)[place] === recorded;
      });
      if (agreement) values.add(agreement);
      return agreement;
    });
    if (agreeing.length === 0) {
      this.isOver = true;
      this.observer.missed({ count, sent, recordings: this.candidates.map(({ recording }) => recording) });
      return;
    }
    this.candidates = agreeing;
    const { recording } = this.playing;
    const index = recording.clientIndexes[count] as number;
    if (recording !== before) this.changeOver(index);
    // The pause moves the start of what follows to the moment at which the player gets here.
    this.queue.push(markerFrame(this.time, { pause: { ms: 0 } }));
    this.release((recording.session.messages[index] as StoredMessage)[0]);
  }

  /** Ends the session with these, once all that is queued has been sent. */
  endWith(messages: readonly SocketMessage[]): void {
    for (const message of messages) this.push(message, 0);
    this.queue.end("finish");
  }

  private get playing(): Candidate {
    return this.candidates[0] as Candidate;
  }

  /** A client that does not wait for answers may have had its messages recorded among them in another order. */
  private changeOver(index: number): void {
    const { recording } = this.playing;
    const { messages } = recording.session;
    const { given } = this;
    const own = fromServer(messages);
    const isInStep = given.every((message, count) => kindOf(message) === kindOf(own[count]));
    this.position = isInStep ? messages.indexOf(own[given.length - 1] as StoredMessage) + 1 : index;
    this.giveBack();
    this.giveBack = this.observer.chose(recording);
  }

  /** Queues what the server sent up to the client's next message, at its distance from the recorded time `since`. */
  private release(since: number): void {
    const { recording, values } = this.playing;
    const { messages, close } = recording.session;
    const next = recording.clientIndexes[this.received];
    const due = fromServer(messages.slice(this.position, next));
    this.position = Math.max(this.position, next ?? messages.length);
    for (const message of due) this.given.push(message);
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
    for (const [index, [at]] of due.entries())
      this.push({ ...(recorded[index] as SocketMessage), data: bound[index] as Buffer }, gapTo(at));
    if (next !== undefined) return;

    this.queue.push(markerFrame(this.time, { reached: () => (this.isAllPlayed = true) }));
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
