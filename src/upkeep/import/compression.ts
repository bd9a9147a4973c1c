import { isUtf8 } from "node:buffer";
import { decompressorFor } from "../../support/compression.js";
import { codeOf, TapeError } from "../../support/errors.js";
import { LIMITS, megabytes } from "../../support/limits.js";
import type { HttpMessage } from "./exchange.js";

export const isGzip = (bytes: Buffer): boolean => bytes.toString("hex", 0, 2) === "1f8b";
const isZstd = (bytes: Buffer): boolean => bytes.toString("hex", 0, 4) === "28b52ffd";

/** Printable text, which no compressor writes. */
const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.subarray(0, 64).some((byte) => byte < 9);

/** The bytes decide: recorders leave `content-encoding` on a body they have decoded, or filter it off one they have not. */
export function decodedBody({ headers, body }: HttpMessage, side: string): Buffer {
  const named = (headers["content-encoding"] ?? "").trim().toLowerCase();
  const mustBeText = /^text\/|json|^$/i.test(headers["content-type"] ?? "");
  if (isText(body) || (!mustBeText && !named)) return body;
  const evident = isGzip(body) ? "gzip" : isZstd(body) ? "zstd" : undefined;
  const encoding = evident ?? named;
  if (encoding === "" || encoding === "identity") return body;
  const decompressor = decompressorFor(encoding, body);
  let problem =
    encoding === "zstd"
      ? "is in zstd, which Node reads from version 22.15 on"
      : `is in an encoding that cannot be read (${encoding})`;
  try {
    if (decompressor) return decompressor.wholeSync(body, { maxOutputLength: LIMITS.captureBytes });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE")
      throw new TapeError(`the ${side}'s body is over ${megabytes(LIMITS.captureBytes)} once decompressed`);
    problem = "is damaged, and cannot be decompressed";
  }
  if (mustBeText || evident) throw new TapeError(`the ${side}'s body ${problem}`);
  return body;
}
