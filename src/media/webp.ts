import type { Canvas } from "./canvas.js";
import { riff } from "./wav.js";

type Field = readonly [value: number, bits: number];

/** A prefix code with one symbol, which then takes no bits to write. */
const onlySymbol = (symbol: number): Field[] => [
  [0b101, 3],
  [symbol, 8],
];

/** A lossless WebP. Each channel has one value, so the pixels take no room at all. */
export function webp({ width, height, colour: [red, green, blue], alpha }: Canvas): Buffer {
  const fields: Field[] = [
    [0x2f, 8],
    [width - 1, 14],
    [height - 1, 14],
    [Number(alpha !== undefined), 1],
    // Version 0, with no transform, colour cache or second set of codes.
    [0, 6],
    ...[green, red, blue, alpha ?? 0xff, 0].flatMap(onlySymbol),
  ];
  const packed = fields.reduceRight((rest, [value, bits]) => (rest << BigInt(bits)) | BigInt(value), 0n);
  return riff("WEBP", { VP8L: Buffer.from(packed.toString(16).padStart(32, "0"), "hex").reverse() });
}
