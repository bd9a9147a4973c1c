import { type AudioSpan, AudioSpool } from "../../cassettes/audio-file.js";
import type { TimedBytes } from "../../cassettes/take.js";
import type { SocketMessage } from "../../core/socket.js";
import { encodeMessage } from "../../framing/websocket.js";
import { audioMessageOf } from "../../protocols/audio-message.js";
import { LIMITS, megabytes } from "../../support/limits.js";

/** Both sides' messages, as they are to be stored. */
export class SessionCapture {
  readonly spool = new AudioSpool();
  pieces: TimedBytes[] = [];
  private size = 0;
  /** The client's audio in the last piece. More of it joins that piece, as replay does not mind where it is cut. */
  private speech: AudioSpan | undefined;

  /** Why it cannot be stored, if it cannot. */
  get excess(): string | undefined {
    if (this.spool.size > LIMITS.audioBytes) return `its audio is over ${megabytes(LIMITS.audioBytes)}`;
    return this.size > LIMITS.captureBytes ? `it is over ${megabytes(LIMITS.captureBytes)}` : undefined;
  }

  add(at: number, message: SocketMessage): void {
    if (this.excess) {
      this.pieces = [];
      return;
    }
    const audio = message.type === "close" ? undefined : audioMessageOf(message);
    let stretch = audio && this.spool.take(message, audio);
    if (stretch && message.from === "client" && this.speech) {
      stretch = { start: this.speech.start, length: this.speech.length + stretch.length };
      this.size -= (this.pieces.pop() as TimedBytes).bytes.length;
    }
    this.speech = message.from === "client" ? stretch : undefined;
    const bytes = encodeMessage(audio && stretch ? this.spool.refer(message, audio, stretch) : message);
    this.pieces.push({ at, bytes });
    this.size += bytes.length;
  }
}
