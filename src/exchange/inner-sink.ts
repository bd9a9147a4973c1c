import type { HeaderList, Sink } from "../core/sink.js";
import { parseObject } from "../protocols/common/lenient.js";
import { failureBody } from "../protocols/error-reply.js";
import type { LineResult } from "../protocols/protocol.js";
import { tryParse } from "../support/json.js";
import { decodeText } from "../support/json-text.js";

/** Collects the response to a request that has no connection of its own. */
export class InnerSink implements Sink {
  isHeadSent = false;
  isFinished = false;
  readonly omitsBody = false;
  protected status = 500;
  protected readonly headers: Record<string, string> = {};
  private readonly chunks: Buffer[] = [];
  private onClosed: (() => void)[] | undefined = [];

  /** A response that broke off, or is not JSON, is a server's error. */
  async result(): Promise<LineResult> {
    await new Promise<void>((resolve) => this.onClose(resolve));
    const text = this.isFinished ? this.text : "";
    const body = parseObject(text) ?? tryParse(text);
    if (body !== undefined) return { status: this.status, body };
    return {
      status: Math.max(this.status, 500),
      body: failureBody("The request failed."),
    };
  }

  head(status: number, list: HeaderList): void {
    this.isHeadSent = true;
    this.status = status;
    for (let index = 0; index < list.length; index += 2)
      this.headers[`${list[index]}`] = `${list[index + 1]}`;
  }

  write(bytes: Buffer): boolean {
    this.chunks.push(bytes);
    return true;
  }

  end(bytes: Buffer): void {
    this.write(bytes);
    this.isFinished = true;
    // In a later tick, so that a long run of these holds no other request up.
    setImmediate(() => this.close());
  }

  breakOff(_how: "close" | "reset"): void {
    this.close();
  }

  destroy(): void {
    this.close();
  }

  onDrain(listener: () => void): void {
    setImmediate(listener);
  }

  onClose(listener: () => void): void {
    if (!this.onClosed?.push(listener)) queueMicrotask(listener);
  }

  close(): void {
    const { onClosed = [] } = this;
    this.onClosed = undefined;
    for (const listener of onClosed) listener();
  }

  protected get text(): string {
    return decodeText(Buffer.concat(this.chunks));
  }
}
