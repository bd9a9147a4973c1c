import { isUtf8 } from "node:buffer";
import { brotliDecompressSync, inflateRawSync, unzipSync } from "node:zlib";
import { codeOf, TapeError } from "../../core/errors.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import type { Message } from "./exchange.js";

type Decompress = (bytes: Buffer, options: { maxOutputLength: number }) => Buffer;

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** Printable text, which no compressor writes. */
const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.subarray(0, 64).some((byte) => byte < 9);

function decompressorFor(encoding: string, bytes: Buffer): Decompress | undefined {
  if (isGzip(bytes)) return unzipSync;
  if (encoding === "deflate") return bytes[0] === 0x78 ? unzipSync : inflateRawSync;
  return encoding === "br" ? brotliDecompressSync : undefined;
}

/** The bytes decide: recorders leave `content-encoding` on a body they have decoded, or filter it off one they have not. */
export function decodedBody({ headers, body }: Message, side: string): Buffer {
  const encoding = (headers["content-encoding"] ?? "").trim().toLowerCase();
  const mustBeText = /^text\/|json|^$/i.test(headers["content-type"] ?? "");
  if (isText(body) || (!mustBeText && !encoding)) return body;
  try {
    const decompress = decompressorFor(encoding, body);
    if (decompress) return decompress(body, { maxOutputLength: LIMITS.captureBytes });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE")
      throw new TapeError(`the ${side}'s body is over ${megabytes(LIMITS.captureBytes)} once decompressed`);
    if (mustBeText || isGzip(body)) throw new TapeError(`the ${side}'s compressed body is damaged`);
  }
  if (mustBeText && encoding && encoding !== "identity")
    throw new TapeError(`the ${side}'s body is in an encoding that cannot be read (${encoding})`);
  return body;
}
