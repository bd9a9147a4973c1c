import type { AudioPart, MediaFile } from "../core/answer.js";
import { aac, flac, mp3, opus } from "./compressed-tone.js";
import { speakingMs, tone } from "./tone.js";
import { readWav, wav } from "./wav.js";

const MAKERS = {
  mp3: { mediaType: "audio/mpeg", make: mp3 },
  opus: { mediaType: "audio/opus", make: opus },
  aac: { mediaType: "audio/aac", make: aac },
  flac: { mediaType: "audio/flac", make: flac },
  wav: { mediaType: "audio/wav", make: (ms: number) => wav(tone(ms)) },
  pcm: { mediaType: "audio/pcm", make: tone },
} as const;

export type AudioFormat = keyof typeof MAKERS;
export const AUDIO_FORMATS = Object.keys(MAKERS) as AudioFormat[];

/** What a part sounds like: its own file, or else a tone as long as its words take to say. */
export function audioOf({ pieces, file }: AudioPart, format: AudioFormat, speed = 1): Required<MediaFile> {
  const { mediaType, make } = MAKERS[format];
  if (!file) return { mediaType, bytes: make(speakingMs(pieces.join(""), speed)) };
  // A header among bare samples would be heard as a click.
  const samples = format === "pcm" && readWav(file.bytes)?.samples;
  return samples ? { mediaType, bytes: samples } : { ...file, mediaType: file.mediaType ?? mediaType };
}
