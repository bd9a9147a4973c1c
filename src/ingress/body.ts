import { decompressorFor } from "../support/compression.js";
import { codeOf, Refusal } from "../support/errors.js";
import { LIMITS, megabytes } from "../support/limits.js";
import type { HttpRequest } from "./incoming.js";

type Done = (body: Buffer | Refusal) => void;

function tooLarge(): Refusal {
  return new Refusal(413, `The request is over the limit of ${megabytes(LIMITS.requestBytes)}.`);
}

/** Calls back with the decompressed body, or the reason to refuse it. If the client leaves first, never. */
export function readBody(request: HttpRequest, done: Done): void {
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

function decompress(body: Buffer, { headers }: HttpRequest, done: Done): void {
  const encoding = headers["content-encoding"];
  if (!encoding || encoding === "identity") {
    done(body);
    return;
  }
  const decompressor = decompressorFor(encoding, body);
  if (!decompressor) {
    done(
      new Refusal(415, `The body's content-encoding, ${encoding}, cannot be read on this version of Node.`),
    );
    return;
  }
  decompressor.whole(body, { maxOutputLength: LIMITS.requestBytes }, (error, bytes) => {
    if (!error) done(bytes);
    else if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") done(tooLarge());
    else done(new Refusal(400, `The body cannot be decompressed as ${encoding}.`));
  });
}

/** Mounted in a user's Express app, we may come after its body parser. */
function alreadyParsed({ body = "" }: HttpRequest & { body?: unknown }): Buffer {
  if (Buffer.isBuffer(body)) return body;
  return Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
}
