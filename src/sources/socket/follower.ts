import type { SocketMessage } from "../../core/socket.js";
import type { Agreement } from "../../matching/matcher.js";
import type { SentRequest } from "../../matching/sent-request.js";
import { type AudioMessage, withPayload } from "../../protocols/audio-message.js";
import type { MessageMatcher } from "./message-matcher.js";
import type { ClientProgress, RecordedSession, ServerMessage } from "./recording.js";
import type { SocketMiss } from "./session-miss.js";
import { SessionValues } from "./session-values.js";

/** Whether the settings say that audio never counts, going by two messages that differ only in that. */
export function takesAnyAudio(recording: RecordedSession, matcher: MessageMatcher): boolean {
  const { by, ignore = [] } = matcher.matcher.settings;
  const [first] = recording.speech;
  if (!first) return false;
  if (by === "order" || ignore.includes("audio")) return true;
  const holding = (payload: string): SocketMessage => ({
    ...first.message,
    data: withPayload(first.audio, payload),
  });
  return (
    first.audio.around !== undefined &&
    !!matcher.compare(recording.asTurn(holding("AAAA")), matcher.sent(holding("BBBB")))
  );
}

/** Follows a client through one recording, for as long as the two agree. */
export class Follower implements ClientProgress {
  messages = 0;
  audioBytes = 0;
  readonly values: SessionValues;
  readonly takesAnyAudio: boolean;
  /** Which of the recorded pieces of audio `audioBytes` lies in. */
  private piece = 0;
  private lastEnvelope: Buffer | undefined;
  private turnEnd = { given: 0, audioBytes: 0 };

  constructor(
    readonly recording: RecordedSession,
    handshake: Agreement,
    private readonly matcher: MessageMatcher,
  ) {
    this.values = new SessionValues(handshake);
    this.takesAnyAudio = takesAnyAudio(recording, matcher);
  }

  /** Whether it has sent a message that came, in the recording, after more audio than it has sent. */
  get lacksAudio(): boolean {
    return this.audioBytes < (this.recording.fromClient[this.messages - 1]?.audioBytes ?? 0);
  }

  hasReached({ messages, audioBytes }: ClientProgress): boolean {
    return this.messages >= messages && this.audioBytes >= audioBytes;
  }

  takeMessage(sent: SentRequest): boolean {
    const agreement = this.matcher.compare(this.recording.expected(this.messages), sent);
    if (!agreement) return false;
    this.values.add(agreement);
    const before = this.recording.fromClient[this.messages++]?.audioBytes ?? 0;
    if (this.takesAnyAudio) this.audioBytes = Math.max(this.audioBytes, before);
    return true;
  }

  /** Set if a message differs from the recorded one in more than its audio, as in the format that it names. */
  otherFormat(message: SocketMessage, audio: AudioMessage): SocketMiss["cause"] | undefined {
    const { recording, matcher } = this;
    const piece = recording.speech[this.piece] ?? recording.speech.at(-1);
    const data = withPayload(audio, "");
    if (!piece || this.lastEnvelope?.equals(data)) return undefined;
    this.lastEnvelope = data;
    const recorded = { ...piece.message, data: withPayload(piece.audio, "") };
    const sent = matcher.sent({ ...message, data });
    const agreement = matcher.compare(recording.asTurn(recorded), sent);
    if (agreement) this.values.add(agreement);
    return agreement ? undefined : { kind: "audio format", recorded, message: { ...message, data }, sent };
  }

  /** Whether these bytes come next in the recording. Silence may go on past its end, as it does until a client hangs up. */
  takeAudio(samples: Buffer): boolean {
    const { speech } = this.recording;
    let rest = samples;
    for (let piece = speech[this.piece]; piece && rest.length > 0; piece = speech[this.piece]) {
      const recorded = piece.read(this.audioBytes - piece.start, rest.length);
      if (!recorded.equals(rest.subarray(0, recorded.length))) return false;
      rest = rest.subarray(recorded.length);
      this.audioBytes += recorded.length;
      if (this.audioBytes === piece.start + piece.length) this.piece++;
    }
    return rest.every((byte) => byte === 0);
  }

  /**
   * Where any audio will do, only its amount counts. A file is sent far faster than it is spoken, so however
   * long it is, it stops short of the next answer until it has ended.
   */
  skipAudio(bytes: number, isFile: boolean, given: number): void {
    const most = isFile ? this.nextTurnEnd(given) - 1 : Infinity;
    this.audioBytes = Math.max(this.audioBytes, Math.min(this.audioBytes + bytes, most));
  }

  /** The client has stopped sending, so however short its audio was, it has had its turn. */
  endTurn(given: number): void {
    this.audioBytes = Math.max(this.audioBytes, this.nextTurnEnd(given));
  }

  /** How much audio had come by the end of the next answer, after the `given` messages of the server. */
  private nextTurnEnd(given: number): number {
    if (this.turnEnd.given > given) return this.turnEnd.audioBytes;
    const { fromServer, whole } = this.recording;
    let index = given;
    while (
      index < fromServer.length &&
      !this.matcher.endsAnswer((fromServer[index] as ServerMessage).message)
    )
      index++;
    this.turnEnd = { given: index + 1, audioBytes: (fromServer[index]?.after ?? whole).audioBytes };
    return this.turnEnd.audioBytes;
  }
}
