import { constants, crc32, deflateRawSync } from "node:zlib";
import type { Canvas } from "./canvas.js";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");
const ZLIB_HEAD = Buffer.from([0x78, 0x9c]);
const LAST_BLOCK = Buffer.from([3, 0]);
/** A row's filter by which each pixel is written as its difference from the one before. */
const SUB_FILTER = 1;
const ROWS_PER_BLOCK = 32;
const ADLER_BASE = 65_521;

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  for (const [index, value] of values.entries()) bytes.writeUInt32BE(value, 4 * index);
  return bytes;
}

function chunk(name: string, ...contents: Buffer[]): Buffer {
  const named = Buffer.concat([Buffer.from(name), ...contents]);
  return Buffer.concat([words(named.length - name.length), named, words(crc32(named))]);
}

/** The checksum of `count` rows, each `start` and then `zeros` zeros. */
function adler32(start: readonly number[], zeros: number, count: number): number {
  let [low, high] = [1, 0];
  for (let row = 0; row < count; row++) {
    for (const byte of start) high += low += byte;
    [low, high] = [low % ADLER_BASE, (high + low * zeros) % ADLER_BASE];
  }
  return high * 0x10000 + low;
}

/** All rows are alike, so a few are compressed and then repeated: the whole image would take 10 ms a megapixel. */
export function png({ width, height, colour, alpha }: Canvas): Buffer {
  const pixel = alpha === undefined ? colour : [...colour, alpha];
  const start = [SUB_FILTER, ...pixel];
  const row = Buffer.concat([Buffer.from(start)], 1 + width * pixel.length);
  const block = (rows: number): Buffer =>
    deflateRawSync(Buffer.alloc(rows * row.length, row), { finishFlush: constants.Z_FULL_FLUSH });
  const blocks = Array<Buffer>(Math.floor(height / ROWS_PER_BLOCK)).fill(block(ROWS_PER_BLOCK));
  const checksum = words(adler32(start, row.length - start.length, height));
  return Buffer.concat([
    SIGNATURE,
    chunk("IHDR", words(width, height), Buffer.from([8, alpha === undefined ? 2 : 6, 0, 0, 0])),
    chunk("IDAT", ZLIB_HEAD, ...blocks, block(height % ROWS_PER_BLOCK), LAST_BLOCK, checksum),
    chunk("IEND"),
  ]);
}
