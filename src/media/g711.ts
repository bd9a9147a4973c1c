// The telephone's two codings, from ITU-T G.711. Each byte is a sign, three bits of exponent and four of mantissa.

export type Law = "ulaw" | "alaw";

const ULAW_BIAS = 0x84;
const ALAW_MASK = 0x55;
const LOUDEST = 32_635;

const LAWS: Record<Law, { expand(byte: number): number; compress(sample: number): number }> = {
  ulaw: {
    expand(byte) {
      const size = ((((~byte & 15) << 3) + ULAW_BIAS) << ((~byte >> 4) & 7)) - ULAW_BIAS;
      return byte & 0x80 ? size : -size;
    },
    compress(sample) {
      const size = Math.min(Math.abs(sample), LOUDEST) + ULAW_BIAS;
      const exponent = 24 - Math.clz32(size);
      return ~((sample < 0 ? 0x80 : 0) | (exponent << 4) | ((size >> (exponent + 3)) & 15)) & 0xff;
    },
  },
  alaw: {
    expand(byte) {
      const bits = byte ^ ALAW_MASK;
      const [exponent, mantissa] = [(bits >> 4) & 7, ((bits & 15) << 4) + 8];
      const size = exponent === 0 ? mantissa : (mantissa + 0x100) << (exponent - 1);
      return bits & 0x80 ? size : -size;
    },
    compress(sample) {
      const size = Math.min(Math.abs(sample), LOUDEST);
      const exponent = Math.max(0, 24 - Math.clz32(size));
      const mantissa = (size >> Math.max(4, exponent + 3)) & 15;
      return ((sample < 0 ? 0 : 0x80) | (exponent << 4) | mantissa) ^ ALAW_MASK;
    },
  },
};

/** Gives 16-bit little-endian samples. */
export function expand(bytes: Buffer, law: Law): Buffer {
  const samples = Buffer.allocUnsafe(2 * bytes.length);
  for (const [index, byte] of bytes.entries()) samples.writeInt16LE(LAWS[law].expand(byte), 2 * index);
  return samples;
}

export function compress(samples: Buffer, law: Law): Buffer {
  const bytes = Buffer.allocUnsafe(samples.length >> 1);
  for (let index = 0; index < bytes.length; index++)
    bytes[index] = LAWS[law].compress(samples.readInt16LE(2 * index));
  return bytes;
}
