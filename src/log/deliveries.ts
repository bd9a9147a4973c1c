/** One write to the client. */
export interface Delivery {
  readonly at: number;
  readonly bytes: Buffer;
  /** How many frames had been sent after it. */
  readonly frameCount: number;
}

export function bodyOf(deliveries: readonly Delivery[]): Buffer {
  return Buffer.concat(deliveries.map(({ bytes }) => bytes));
}

/** The writes of a take that was played whole, without their bytes, which the cassette can give again. */
export class ReplayedDeliveries {
  private readonly writes: readonly (readonly [at: number, length: number, frameCount: number])[];

  constructor(
    deliveries: readonly Delivery[],
    private readonly bytesAgain: () => Buffer,
  ) {
    this.writes = deliveries.map(({ at, bytes, frameCount }) => [at, bytes.length, frameCount]);
  }

  restore(): Delivery[] {
    const body = this.bytesAgain();
    let end = 0;
    return this.writes.map(([at, length, frameCount]) => {
      end += length;
      return { at, bytes: body.subarray(end - length, end), frameCount };
    });
  }
}
