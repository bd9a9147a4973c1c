import type { AudioPart } from "../core/answer.js";
import { TapeError } from "../support/errors.js";
import { compress, type Law } from "./g711.js";
import { mediaTypeOf } from "./media-type.js";
import { speakingMs, tone } from "./tone.js";
import { readWav } from "./wav.js";

/** Bare mono samples, as a live voice sends them: 16-bit little-endian, or a byte each under a `law`. */
export interface VoiceFormat {
  readonly rate: number;
  readonly law?: Law;
}

/** A piece of a transcript, and the sound that goes with it. Either may be empty. */
export interface VoicePiece {
  readonly words: string;
  readonly audio: Buffer;
}

const LONGEST_PIECE_MS = 500;

export function bytesPerMs({ rate, law }: VoiceFormat): number {
  return (law ? rate : 2 * rate) / 1000;
}

function resampled(samples: Buffer, from: number, to: number): Buffer {
  if (from === to) return samples;
  const result = Buffer.allocUnsafe(2 * Math.floor(((samples.length >> 1) * to) / from));
  for (let index = 0; index < result.length / 2; index++)
    result.writeInt16LE(samples.readInt16LE(2 * Math.floor((index * from) / to)), 2 * index);
  return result;
}

function soundOf({ pieces, file }: AudioPart, { rate, law }: VoiceFormat, speed: number): Buffer {
  const coded = (samples: Buffer): Buffer => (law ? compress(samples, law) : samples);
  if (!file) return coded(tone(speakingMs(pieces.join(""), speed), rate));
  const content = readWav(file.bytes);
  if (content && content.bytesPerSecond === 2 * content.rate)
    return coded(resampled(content.samples, content.rate, rate));
  // Bare samples near silence can begin as an MP3 or AAC frame does.
  if (mediaTypeOf(file.bytes) === undefined || file.bytes[0] === 0xff) return file.bytes;
  throw new TapeError("a rule's audio for a voice session must be a 16-bit mono WAV file, or bare samples");
}

/** A part's own file, or else a tone, cut so that the sound keeps step with the words. */
export function* voicePieces(part: AudioPart, format: VoiceFormat, speed = 1): Generator<VoicePiece> {
  const sound = soundOf(part, format, speed);
  const most = LONGEST_PIECE_MS * bytesPerMs(format);
  const total = part.pieces.reduce((sum, { length }) => sum + length, 0);
  let [said, sent] = [0, 0];
  for (let words of part.pieces.length > 0 ? part.pieces : [""]) {
    said += words.length;
    const end = said === total ? sound.length : 2 * Math.floor((sound.length * said) / total / 2);
    do {
      const audio = sound.subarray(sent, Math.min(end, sent + most));
      yield { words, audio };
      sent += audio.length;
      words = "";
    } while (sent < end);
  }
}
