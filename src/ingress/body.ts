import type { IncomingMessage } from "node:http";
import { brotliDecompress, type CompressCallback, unzip } from "node:zlib";
import { codeOf, Refusal } from "../core/errors.js";
import { LIMITS, megabytes } from "../core/limits.js";

type Done = (body: Buffer | Refusal) => void;

type Inflate = (body: Buffer, options: { maxOutputLength: number }, done: CompressCallback) => void;

function tooLarge(): Refusal {
  return new Refusal(413, `The request is over the limit of ${megabytes(LIMITS.requestBytes)}.`);
}

/** Calls back with the decompressed body, or the reason to refuse it. If the client leaves first, never. */
export function readBody(request: IncomingMessage, done: Done): void {
  if (request.readableEnded) {
    done(alreadyParsed(request));
    return;
  }
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) {
    done(tooLarge());
    return;
  }
  let chunks: Buffer[] | undefined = [];
  let size = 0;
  request.on("data", (chunk: Buffer) => {
    size += chunk.length;
    chunks?.push(chunk);
    if (size <= LIMITS.requestBytes || !chunks) return;
    // The rest is read and dropped: a client that is cut off while it writes never sees the refusal.
    chunks = undefined;
    done(tooLarge());
  });
  request.on("end", () => {
    if (!chunks) return;
    decompress(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks), request, done);
  });
}

function decompress(body: Buffer, { headers }: IncomingMessage, done: Done): void {
  const encoding = headers["content-encoding"];
  if (encoding === undefined || encoding === "identity") {
    done(body);
    return;
  }
  const inflate: Inflate = encoding === "br" ? brotliDecompress : unzip;
  inflate(body, { maxOutputLength: LIMITS.requestBytes }, (error, bytes) => {
    if (!error) done(bytes);
    else if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") done(tooLarge());
    else done(new Refusal(400, "The body cannot be decompressed as gzip, deflate or brotli."));
  });
}

/** Mounted in a user's Express app, we may come after its body parser. */
function alreadyParsed({ body = "" }: IncomingMessage & { body?: unknown }): Buffer {
  if (Buffer.isBuffer(body)) return body;
  return Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}
