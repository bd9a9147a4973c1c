import { lazy } from "../support/lazy.js";

/** A checksum that starts at zero and takes the highest bit first, as FLAC's and Ogg's do. zlib's does neither. */
export function crcOf(bits: number, polynomial: number): (bytes: Uint8Array) => number {
  const table = lazy(() =>
    Int32Array.from({ length: 256 }, (_, byte) => {
      let sum = byte << 24;
      for (let bit = 0; bit < 8; bit++) sum = (sum << 1) ^ (sum < 0 ? polynomial << (32 - bits) : 0);
      return sum;
    }),
  );
  return (bytes) => {
    const steps = table();
    let sum = 0;
    for (const byte of bytes) sum = (sum << 8) ^ (steps[(sum >>> 24) ^ byte] as number);
    return sum >>> (32 - bits);
  };
}
