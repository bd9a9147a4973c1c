import { constants, crc32, deflateRawSync } from "node:zlib";

const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const WINDOW_BYTES = 32 * 1024;

/** One gzip stream, made write by write. Node's own stream is asynchronous, and would upset the player's timing. */
export class GzipEncoder {
  private crc = 0;
  private size = 0;
  /** What later writes may refer back to, as in a real stream. */
  private window: Buffer = Buffer.alloc(0);

  /** All that a client needs to decode `bytes` at once. */
  encode(bytes: Buffer, isLast = false): Buffer {
    const parts: Buffer[] = this.size === 0 ? [HEADER] : [];
    const finishFlush = isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    parts.push(deflateRawSync(bytes, { finishFlush, ...(this.size > 0 && { dictionary: this.window }) }));
    if (bytes.length > 0) this.crc = crc32(bytes, this.crc);
    this.size += bytes.length;
    this.window = Buffer.concat([this.window, bytes.subarray(-WINDOW_BYTES)]).subarray(-WINDOW_BYTES);
    if (isLast) {
      const trailer = Buffer.alloc(8);
      trailer.writeUInt32LE(this.crc, 0);
      trailer.writeUInt32LE(this.size % 2 ** 32, 4);
      parts.push(trailer);
    }
    return Buffer.concat(parts);
  }
}
