import { mediaTypeOf } from "./media-type.js";
import { readWav } from "./wav.js";

/** 128 kbit/s, which is usual for compressed sound. */
const USUAL_BYTES_PER_MS = 16;
const MPEG_1_KBPS = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG_2_KBPS = [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
/** A header that claims more than this is damaged: 2 kbit/s. */
const MOST_MS_PER_BYTE = 4;

/** By the count of frames that an encoder puts in the first one, or else by that frame's bit rate. */
function mp3Ms(bytes: Buffer): number {
  const tagSize = bytes.subarray(6, 10).reduce((size, byte) => size * 128 + byte, 0);
  const start = bytes.toString("latin1", 0, 3) === "ID3" ? 10 + tagSize : 0;
  const [, version = 0, rates = 0] = bytes.subarray(start, start + 3);
  const isFirstVersion = (version & 0x18) === 0x18;
  const counted = bytes
    .subarray(start, start + 60)
    .toString("latin1")
    .search(/Xing|Info/);
  if (counted < 0)
    return ((bytes.length - start) * 8) / ((isFirstVersion ? MPEG_1_KBPS : MPEG_2_KBPS)[rates >> 4] ?? 0);
  const rate =
    ([44_100, 48_000, 32_000][(rates >> 2) & 3] ?? 0) / (isFirstVersion ? 1 : version & 0x10 ? 2 : 4);
  return (bytes.readUInt32BE(start + counted + 8) * (isFirstVersion ? 1152 : 576) * 1000) / rate;
}

function oggMs(bytes: Buffer): number {
  const vorbis = bytes.subarray(0, 100).indexOf("vorbis");
  const rate = vorbis < 0 ? 48_000 : bytes.readUInt32LE(vorbis + 11);
  return (bytes.readUInt32LE(bytes.lastIndexOf("OggS") + 6) * 1000) / rate;
}

function mp4Ms(bytes: Buffer): number {
  const header = bytes.indexOf("mvhd");
  return (bytes.readUInt32BE(header + 20) * 1000) / bytes.readUInt32BE(header + 16);
}

function wavMs(bytes: Buffer): number {
  const content = readWav(bytes);
  return content ? (content.samples.length * 1000) / content.bytesPerSecond : Number.NaN;
}

const READERS = new Map<unknown, (bytes: Buffer) => number>([
  ["audio/wav", wavMs],
  ["audio/mpeg", mp3Ms],
  ["audio/flac", (bytes) => (bytes.readUInt32BE(22) * 1000) / (bytes.readUIntBE(18, 3) >> 4)],
  ["audio/ogg", oggMs],
  ["audio/mp4", mp4Ms],
]);

/** As a file's header gives it, or else estimated from its size. */
export function durationMs(bytes: Buffer): number {
  try {
    const ms = READERS.get(mediaTypeOf(bytes))?.(bytes) ?? 0;
    if (ms > 0 && ms <= bytes.length * MOST_MS_PER_BYTE) return ms;
  } catch {
    // The file ends within its header.
  }
  return bytes.length / USUAL_BYTES_PER_MS;
}
