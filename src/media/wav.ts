import { SAMPLE_RATE } from "./tone.js";

/** A RIFF file, as WAV and WebP are, from its chunks. */
export function riff(form: string, chunks: Readonly<Record<string, Buffer>>): Buffer {
  const chunk = (name: string, ...contents: Buffer[]): Buffer[] => {
    const size = contents.reduce((sum, { length }) => sum + length, 0);
    const head = Buffer.from(`${name}size`);
    head.writeUInt32LE(size, 4);
    return [head, ...contents, Buffer.alloc(size % 2)];
  };
  const inner = Object.entries(chunks).flatMap(([name, content]) => chunk(name, content));
  return Buffer.concat(chunk("RIFF", Buffer.from(form), ...inner));
}

/** 16-bit mono samples as a WAV file. */
export function wav(samples: Buffer): Buffer {
  const format = Buffer.from([1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 16, 0]);
  format.writeUInt32LE(SAMPLE_RATE, 4);
  format.writeUInt32LE(2 * SAMPLE_RATE, 8);
  return riff("WAVE", { "fmt ": format, data: samples });
}

export interface WavContent {
  readonly samples: Buffer;
  readonly rate: number;
  readonly bytesPerSecond: number;
}

export function readWav(bytes: Buffer): WavContent | undefined {
  if (bytes.toString("latin1", 8, 12) !== "WAVE") return undefined;
  let format: Buffer | undefined;
  for (let at = 12; at + 8 <= bytes.length; ) {
    const name = bytes.toString("latin1", at, at + 4);
    const size = bytes.readUInt32LE(at + 4);
    // A file that was written as a stream gives its length as zero, or as far too much.
    const content = bytes.subarray(at + 8, name === "data" && size === 0 ? undefined : at + 8 + size);
    if (name === "fmt " && content.length >= 12) format = content;
    if (name === "data" && format?.readUInt32LE(8))
      return { samples: content, rate: format.readUInt32LE(4), bytesPerSecond: format.readUInt32LE(8) };
    at += 8 + size + (size % 2);
  }
  return undefined;
}
