import type { Transform } from "node:stream";
import * as zlib from "node:zlib";

/** One `content-encoding`, undone in each of zlib's three ways. */
export interface Decompressor {
  whole(bytes: Buffer, options: { maxOutputLength: number }, done: zlib.CompressCallback): void;
  wholeSync(bytes: Buffer, options: { maxOutputLength: number }): Buffer;
  /** A body that breaks off still gives up all that it held. */
  stream(): Transform;
}

/** Node has these from 22.15 on. */
interface Zstd {
  readonly zstdDecompress?: Decompressor["whole"];
  readonly zstdDecompressSync: Decompressor["wholeSync"];
  readonly createZstdDecompress: Decompressor["stream"];
}

const LENIENT = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
const ZLIB_METHOD = 8;

/**
 * `undefined` for an encoding that this Node cannot read. `start` is the body, or its first bytes:
 * some senders leave zlib's header off what they call deflate.
 */
export function decompressorFor(encoding: string, start?: Buffer): Decompressor | undefined {
  const name = encoding.trim().toLowerCase();
  const first = start?.[0] ?? ZLIB_METHOD;
  if (name === "deflate" && (first & 0x0f) !== ZLIB_METHOD && first !== 0x1f) {
    const stream = (): Transform => zlib.createInflateRaw(LENIENT);
    return { whole: zlib.inflateRaw, wholeSync: zlib.inflateRawSync, stream };
  }
  if (["gzip", "x-gzip", "deflate"].includes(name))
    return { whole: zlib.unzip, wholeSync: zlib.unzipSync, stream: () => zlib.createUnzip(LENIENT) };
  if (name === "br") {
    const finishFlush = zlib.constants.BROTLI_OPERATION_FLUSH;
    const stream = (): Transform => zlib.createBrotliDecompress({ finishFlush });
    return { whole: zlib.brotliDecompress, wholeSync: zlib.brotliDecompressSync, stream };
  }
  const { zstdDecompress, zstdDecompressSync, createZstdDecompress } = zlib as unknown as Zstd;
  return name === "zstd" && zstdDecompress
    ? { whole: zstdDecompress, wholeSync: zstdDecompressSync, stream: createZstdDecompress }
    : undefined;
}
