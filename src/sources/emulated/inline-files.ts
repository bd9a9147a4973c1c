import { LRUCache } from "lru-cache";

/** A word that no answer holds, and that any writer of JSON leaves as they are. */
const MARK = `file${Math.random().toString(36).slice(2)}`;
const MARKED = new RegExp(`${MARK}(\\d+)_`);
const KEPT_BYTES = 32 * 1024 * 1024;

/** By the memory that a file begins, since every tone is the start of one buffer. */
const encoded = new LRUCache<ArrayBufferLike, { readonly offset: number; readonly text: Buffer }>({
  maxSize: KEPT_BYTES,
  sizeCalculation: ({ text }, memory) => text.length + memory.byteLength + 1,
});

function base64Of(bytes: Buffer): Buffer[] {
  const whole = bytes.length - (bytes.length % 3);
  const length = (whole / 3) * 4;
  let known = encoded.get(bytes.buffer);
  if (known?.offset !== bytes.byteOffset || known.text.length < length) {
    known = { offset: bytes.byteOffset, text: Buffer.from(bytes.toString("base64", 0, whole), "latin1") };
    encoded.set(bytes.buffer, known);
  }
  return [known.text.subarray(0, length), Buffer.from(bytes.toString("base64", whole))];
}

/** Puts files into a JSON body as base64 once it is written. Writing one as JSON would take a millisecond a megabyte. */
export class InlineFiles {
  private readonly files: Buffer[] = [];

  readonly mark = (bytes: Buffer): string => `${MARK}${this.files.push(bytes) - 1}_`;

  fill(body: string): string | Buffer {
    if (this.files.length === 0) return body;
    const pieces = body.split(MARKED);
    return Buffer.concat(
      pieces.flatMap((piece, index) =>
        index % 2 ? base64Of(this.files[Number(piece)] as Buffer) : Buffer.from(piece),
      ),
    );
  }
}
