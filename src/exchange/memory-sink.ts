import { tryParse } from "../core/json.js";
import { decodeText } from "../core/json-text.js";
import type { Sink } from "../core/sink.js";
import { parseObject } from "../protocols/common/lenient.js";
import type { LineResult } from "../protocols/protocol.js";

/** Collects a response that no client waits for. */
export class MemorySink implements Sink {
  isHeadSent = false;
  isFinished = false;
  readonly omitsBody = false;
  private status = 500;
  private readonly chunks: Buffer[] = [];
  private close!: () => void;
  private readonly closed = new Promise<void>((resolve) => {
    this.close = resolve;
  });

  /** A response that broke off, or is not JSON, is a server's error. */
  async result(): Promise<LineResult> {
    await this.closed;
    const text = this.isFinished ? decodeText(Buffer.concat(this.chunks)) : "";
    const body = parseObject(text) ?? tryParse(text);
    if (body !== undefined) return { status: this.status, body };
    return {
      status: Math.max(this.status, 500),
      body: { error: { type: "server_error", message: "The request failed." } },
    };
  }

  head(status: number): void {
    this.status = status;
    this.isHeadSent = true;
  }

  write(bytes: Buffer): boolean {
    this.chunks.push(bytes);
    return true;
  }

  end(bytes: Buffer): void {
    this.write(bytes);
    this.isFinished = true;
    // In a later turn, so that a long run of these holds no other request up.
    setImmediate(this.close);
  }

  breakOff(): void {
    this.close();
  }

  destroy(): void {
    this.close();
  }

  onDrain(listener: () => void): void {
    setImmediate(listener);
  }

  onClose(listener: () => void): void {
    void this.closed.then(listener);
  }
}
