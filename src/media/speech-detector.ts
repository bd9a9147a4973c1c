import { expand } from "./g711.js";
import type { VoiceFormat } from "./voice.js";

export interface Detection {
  /** From 0 to 1: the loudness that counts as speech, from 60 to 12 dB below full scale. */
  readonly threshold: number;
  /** How long a sound must last to start a turn, and a silence to end one. */
  readonly speechMs: number;
  readonly silenceMs: number;
}

/** Speech began at `ms`, or the silence after it had lasted long enough by then. */
export interface SpeechEdge {
  readonly isStart: boolean;
  readonly ms: number;
}

const WINDOW_MS = 10;

/** Finds turns in a stream of audio by its loudness. They are the same however the stream is cut, or paced. */
export class SpeechDetector {
  isSpeaking = false;
  /** The end of the last whole window. */
  ms = 0;
  private samples = 0;
  private energy = 0;
  /** For how long the windows have gone against `isSpeaking`. */
  private contraryMs = 0;
  /** The first byte of a sample that was cut in two. */
  private rest: Buffer | undefined;

  /** With no `detection`, it only keeps time. */
  push(bytes: Buffer, { rate, law }: VoiceFormat, detection: Detection | undefined): SpeechEdge[] {
    const pcm = law ? expand(bytes, law) : this.rest ? Buffer.concat([this.rest, bytes]) : bytes;
    this.rest = pcm.length % 2 ? pcm.subarray(-1) : undefined;
    const least = (32_768 * 10 ** ((48 * (detection?.threshold ?? 0) - 60) / 20)) ** 2;
    const edges: SpeechEdge[] = [];
    for (let at = 0; at + 1 < pcm.length; at += 2) {
      this.energy += ((((pcm[at + 1] as number) << 24) >> 16) | (pcm[at] as number)) ** 2;
      if (++this.samples < (rate * WINDOW_MS) / 1000) continue;
      const isLoud = this.energy / this.samples >= least;
      [this.energy, this.samples] = [0, 0];
      this.ms += WINDOW_MS;
      this.contraryMs = !detection || isLoud === this.isSpeaking ? 0 : this.contraryMs + WINDOW_MS;
      if (!detection || this.contraryMs < Math.max(1, isLoud ? detection.speechMs : detection.silenceMs))
        continue;
      edges.push({ isStart: isLoud, ms: isLoud ? this.ms - this.contraryMs : this.ms });
      this.isSpeaking = isLoud;
      this.contraryMs = 0;
    }
    return edges;
  }

  /** Ends the turn that is under way, as the client has. */
  reset(): void {
    this.isSpeaking = false;
    this.contraryMs = 0;
  }
}
