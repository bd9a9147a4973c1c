/** Twice what 48 kHz takes. No microphone is as fast. */
const FASTEST_BYTES_PER_MS = 200;
/** What 16 kHz takes. */
const USUAL_BYTES_PER_MS = 32;
const LARGEST_CHUNK_BYTES = 16 * 1024;
const SHORTEST_PAUSE_MS = 250;

/** Tells a file that is sent at once from a microphone, and how long a gap must be to count as a pause. */
export class AudioPace {
  hasAudio = false;
  isFile = false;
  pauseMs = SHORTEST_PAUSE_MS;
  private startedAt: number | undefined;
  private bytes = 0;

  note(bytes: number, now: number): void {
    const chunk = Math.min(bytes, LARGEST_CHUNK_BYTES);
    this.hasAudio = true;
    this.startedAt ??= now;
    this.bytes += bytes;
    this.isFile = this.bytes - chunk > FASTEST_BYTES_PER_MS * (now - this.startedAt);
    this.pauseMs = this.isFile
      ? SHORTEST_PAUSE_MS
      : Math.max(SHORTEST_PAUSE_MS, (1.5 * chunk) / USUAL_BYTES_PER_MS);
  }

  /** The next audio begins a new turn. */
  reset(): void {
    this.startedAt = undefined;
    this.bytes = 0;
  }
}
