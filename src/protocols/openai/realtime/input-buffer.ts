import { type Detection, SpeechDetector, type SpeechEdge } from "../../../media/speech-detector.js";
import { bytesPerMs, type VoiceFormat } from "../../../media/voice.js";
import { LIMITS } from "../../../support/limits.js";

interface Chunk {
  readonly bytes: Buffer;
  readonly startMs: number;
  readonly endMs: number;
}

/** The user's audio that is in no item yet. Times count from the session's first audio. */
export class InputBuffer {
  startMs = 0;
  endMs = 0;
  readonly detector = new SpeechDetector();
  private chunks: Chunk[] = [];
  private size = 0;

  append(bytes: Buffer, format: VoiceFormat, detection: Detection | undefined): SpeechEdge[] {
    const startMs = this.endMs;
    this.endMs += bytes.length / bytesPerMs(format);
    this.chunks.push({ bytes, startMs, endMs: this.endMs });
    this.size += bytes.length;
    // An open microphone in a quiet room never commits.
    while (this.size > LIMITS.eventBytes && this.chunks.length > 1)
      this.size -= (this.chunks.shift() as Chunk).bytes.length;
    return this.detector.push(bytes, format, detection);
  }

  /** Removes the audio up to a time, and returns it. */
  take(untilMs = this.endMs): { audio: Buffer; ms: number } {
    const taken: Buffer[] = [];
    this.chunks = this.chunks.flatMap(({ bytes, startMs, endMs }) => {
      const share = Math.max(0, (untilMs - startMs) / (endMs - startMs));
      const cut = share < 1 ? 2 * Math.round((bytes.length * share) / 2) : bytes.length;
      taken.push(bytes.subarray(0, cut));
      return cut < bytes.length
        ? { bytes: bytes.subarray(cut), startMs: Math.max(startMs, untilMs), endMs }
        : [];
    });
    const [audio, ms] = [Buffer.concat(taken), untilMs - this.startMs];
    this.size -= audio.length;
    this.startMs = untilMs;
    return { audio, ms };
  }
}
