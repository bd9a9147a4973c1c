import type { Canvas } from "./canvas.js";

const BLOCK = 8;
const COMPONENTS = [1, 2, 3];
/** The code of a difference of `n` bits is `n` ones and a zero. */
const DIFFERENCE_SIZES = [0, 1, 2, 3, 4, 5, 6, 7, 8];

function segment(marker: number, content: readonly number[]): number[] {
  return [0xff, marker, ...twoBytes(content.length + 2), ...content];
}

function twoBytes(value: number): number[] {
  return [value >> 8, value & 0xff];
}

/** A Huffman table with one code of each length, from one bit up. */
function codeTable(id: number, symbols: readonly number[]): number[] {
  const counts = Array.from({ length: 16 }, (_, index) => Number(index < symbols.length));
  return segment(0xc4, [id, ...counts, ...symbols]);
}

/** The bits of a flat block whose level differs by this much from the block before. */
function blockBits(difference: number): string {
  const size = 32 - Math.clz32(Math.abs(difference));
  const value = difference < 0 ? difference + 2 ** size - 1 : difference;
  return `${"1".repeat(size)}0${size ? value.toString(2).padStart(size, "0") : ""}0`;
}

/** A baseline JPEG. Only its first block differs from the one before, so all the others are two zero bits. */
export function jpeg({ width, height, colour: [red, green, blue] }: Canvas): Buffer {
  const luma = 0.299 * red + 0.587 * green + 0.114 * blue;
  const first = [luma - 128, 0.564 * (blue - luma), 0.713 * (red - luma)]
    .map(Math.round)
    .map(blockBits)
    .join("");
  const blocks = COMPONENTS.length * Math.ceil(width / BLOCK) * Math.ceil(height / BLOCK);
  const bits = first.length + 2 * (blocks - COMPONENTS.length);
  const opening = (first.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2));
  const scan = Buffer.concat([Buffer.from(opening)], Math.ceil(bits / 8));
  // Ones fill up the last byte. No byte here is 0xff, which would need an escape, as no colour needs eight bits.
  scan[scan.length - 1] = (scan.at(-1) as number) | (2 ** (8 * scan.length - bits) - 1);
  const head = [
    [0xff, 0xd8],
    segment(0xe0, [...Buffer.from("JFIF\0"), 1, 1, 0, 0, 1, 0, 1, 0, 0]),
    segment(0xdb, [0, ...Array<number>(BLOCK * BLOCK).fill(BLOCK)]),
    segment(0xc0, [
      8,
      ...twoBytes(height),
      ...twoBytes(width),
      3,
      ...COMPONENTS.flatMap((id) => [id, 0x11, 0]),
    ]),
    codeTable(0x00, DIFFERENCE_SIZES),
    codeTable(0x10, [0]),
    segment(0xda, [3, ...COMPONENTS.flatMap((id) => [id, 0]), 0, 63, 0]),
  ];
  return Buffer.concat([Buffer.from(head.flat()), scan, Buffer.from([0xff, 0xd9])]);
}
