// The tone repeats, so one frame of it does too, and no encoder is needed. Each frame here is the 41st of
//   ffmpeg -f lavfi -i "aevalsrc=0.25*sin(2*PI*375*t):s=24000:d=3" OPTIONS
import { crcOf } from "./crc.js";
import { repeater } from "./repeated.js";
import { SAMPLE_RATE } from "./tone.js";

const frameOf = (base64: string): Buffer => Buffer.from(base64, "base64");
const framesIn = (ms: number, samples: number): number => Math.ceil((ms * SAMPLE_RATE) / 1000 / samples);

/** `-c:a libmp3lame -b:a 32k -reservoir 0`. Zeros fill it up. */
const MP3_FRAME = Buffer.concat([frameOf("//NExAAEiCoUAAX+IMI8IRWz4///////6f//////9iYgpqKZlxiYGA==")], 96);

const mp3Frames = repeater(MP3_FRAME);

export function mp3(ms: number): Buffer {
  return mp3Frames(framesIn(ms, 576) * MP3_FRAME.length);
}

/** `-c:a aac -b:a 32k -aac_coder fast -aac_tns 0 -aac_pns 0 -f adts` */
const AAC_FRAME = frameOf("//FYQAa//AD+MQSWgLBeAsCQyVijHSRANAln/lwQ+Qn9m0n/Vm+WpL5DaYnNFo6KtSyeFL4=");

const aacFrames = repeater(AAC_FRAME);

export function aac(ms: number): Buffer {
  return aacFrames(framesIn(ms, 1024) * AAC_FRAME.length);
}

/** `-sample_fmt s16 -c:a flac -frame_size 576 -compression_level 8`, less the frame's header and checksum. */
const FLAC_SUBFRAME = frameOf(
  "TAAAAyMGPglKDD8PFhHH5i8VqSgjDC//frE0nwEAAPAiEpLCRAiSUzmZSSIFhwlgRA8MyZmHgRCUlhIgRJKZzMpJECw4SwIgeGZMzDwIhKSwkQIklM5mUkiBYcJYEQPDMmZh4EQlJYSIESSmczKSRAsOEsCIHhmTMw8CISksJECJJTOZlJIgWHCWBEDwzJmYeBEJSWEiBEkpnMykkQLDhLAiB4ZkzMPAiEpLCRAiSUzmZSSIFhwlgRA8MyZmHgRCUlhIgRJKZzMpJECw4SwIgeGZMzDwIhKSwkQIklM5mUkiBYcJYEQPDMA=",
);
const FLAC_SAMPLES = 576;
const crc8 = crcOf(8, 0x07);
const crc16 = crcOf(16, 0x8005);

function flacFrame(index: number): Buffer {
  // A frame's number is written as UTF-8 writes a character. The longest tone has too few frames to reach the surrogates.
  const head = [0xff, 0xf8, 0x27, 0x08, ...Buffer.from(String.fromCodePoint(index))];
  const frame = Buffer.concat([
    Buffer.from([...head, crc8(Buffer.from(head))]),
    FLAC_SUBFRAME,
    Buffer.alloc(2),
  ]);
  frame.writeUInt16BE(crc16(frame.subarray(0, -2)), frame.length - 2);
  return frame;
}

export function flac(ms: number): Buffer {
  const count = framesIn(ms, FLAC_SAMPLES);
  // The stream's one block of facts: the block size, and 24 kHz, mono, 16 bits.
  const head = Buffer.concat([Buffer.from("664c6143800000220240024000000000000005dc00f0", "hex")], 42);
  head.writeUInt32BE(count * FLAC_SAMPLES, 22);
  return Buffer.concat([head, ...Array.from({ length: count }, (_, index) => flacFrame(index))]);
}

/** `-c:a libopus -b:a 16k -frame_duration 40 -application lowdelay` */
const OPUS_PACKET = frameOf(
  "mcL6GSsCjRXOJ33FKWJalcMgkO9DsAuokq7cpfWXcqNSQENHBQLfjGpLAcL6GojzyUOs6SIoH2IIms2L0LB5Zz7KRVN/zRJtn+O+qAJB437/j+rLAQ==",
);
const OPUS_PACKET_MS = 40;
/** Ogg counts Opus at 48 kHz, whatever its rate. */
const GRANULES_PER_MS = 48;
const PACKETS_PER_PAGE = 25;
const [FIRST_PAGE, LAST_PAGE] = [2, 4];
const oggCrc = crcOf(32, 0x04c11db7);

/** Each packet is shorter than 255 bytes, so it is one segment. */
function oggPage(index: number, flags: number, granule: number, packets: readonly Buffer[]): Buffer {
  const sizes = Buffer.from([packets.length, ...packets.map(({ length }) => length)]);
  const page = Buffer.concat([Buffer.concat([Buffer.from("OggS")], 26), sizes, ...packets]);
  page[5] = flags;
  page.writeUInt32LE(granule, 6);
  page.writeUInt32LE(index, 18);
  page.writeUInt32LE(oggCrc(page), 22);
  return page;
}

export function opus(ms: number): Buffer {
  const head = Buffer.concat([Buffer.from("OpusHead\x01\x01")], 19);
  head.writeUInt32LE(SAMPLE_RATE, 12);
  const tags = Buffer.concat([Buffer.from("OpusTags")], 16);
  const pages = [oggPage(0, FIRST_PAGE, 0, [head]), oggPage(1, 0, 0, [tags])];
  const count = Math.ceil(ms / OPUS_PACKET_MS);
  for (let start = 0; start < count; start += PACKETS_PER_PAGE) {
    const end = Math.min(start + PACKETS_PER_PAGE, count);
    const packets = Array<Buffer>(end - start).fill(OPUS_PACKET);
    pages.push(
      oggPage(pages.length, end === count ? LAST_PAGE : 0, end * OPUS_PACKET_MS * GRANULES_PER_MS, packets),
    );
  }
  return Buffer.concat(pages);
}
