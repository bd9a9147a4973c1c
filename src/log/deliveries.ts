import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

/** One write to the client. */
export interface Delivery {
  readonly at: number;
  readonly bytes: Buffer;
  /** How many frames had been sent after it. */
  readonly frameCount: number;
}

const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

export function bodyOf(deliveries: readonly Delivery[]): Buffer {
  return Buffer.concat(deliveries.map(({ bytes }) => bytes));
}

/** A finished stream, compressed. Its events are much alike, so little is left of it. */
export class PackedDeliveries {
  private readonly packed: string;
  private readonly writes: readonly (readonly [at: number, length: number, frameCount: number])[];

  constructor(deliveries: readonly Delivery[]) {
    const body = deliveries.length === 1 ? (deliveries[0] as Delivery).bytes : bodyOf(deliveries);
    // The buffer that zlib returns is a part of a far larger one.
    this.packed = brotliCompressSync(body, QUICKLY).toString("latin1");
    this.writes = deliveries.map(({ at, bytes, frameCount }) => [at, bytes.length, frameCount]);
  }

  get size(): number {
    return this.packed.length;
  }

  unpack(): Delivery[] {
    const body = brotliDecompressSync(Buffer.from(this.packed, "latin1"));
    let end = 0;
    return this.writes.map(([at, length, frameCount]) => {
      end += length;
      return { at, bytes: body.subarray(end - length, end), frameCount };
    });
  }
}
