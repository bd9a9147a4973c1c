import { NO_BYTES } from "../core/frame.js";
import type { SocketClient } from "../core/socket.js";
import { sse } from "../framing/sse.js";
import { parseObject } from "../protocols/common/lenient.js";
import type { ResponseListener, SocketEmulation } from "../protocols/socket.js";
import { InnerSink } from "./inner-sink.js";

/** One response on a WebSocket. Its events go to the protocol, and what breaks it breaks the connection. */
export class MessageSink extends InnerSink {
  private readonly splitter = sse.splitter();
  /** The start of an event that is not yet whole. */
  private readonly held: Buffer[] = [];
  private hasLastEvent = false;

  constructor(
    private readonly client: SocketClient,
    private readonly listener: ResponseListener,
    private readonly emulation: SocketEmulation,
  ) {
    super();
  }

  override write(bytes: Buffer): boolean {
    if (!this.isStream) return super.write(bytes);
    const whole = this.splitter.frameEnds(bytes).at(-1);
    const events = whole ? sse.decode(Buffer.concat([...this.held.splice(0), bytes.subarray(0, whole)])) : [];
    if (whole !== bytes.length) this.held.push(bytes.subarray(whole));
    this.hasLastEvent ||= events.some(this.emulation.isLast);
    if (events.length > 0) this.listener.events(events);
    return !this.client.needsDrain;
  }

  override end(bytes: Buffer): void {
    super.end(bytes);
    const { status, text, listener } = this;
    if (status >= 300) {
      const body = parseObject(text) ?? { error: { type: "server_error", message: text } };
      listener.refused(status, body, this.headers);
    } else if (!this.isStream) listener.events([{ data: text }]);
    // Nothing else would tell the client that a truncated answer is over.
    else if (!this.hasLastEvent) this.client.end(NO_BYTES);
  }

  override breakOff(how: "close" | "reset"): void {
    this.client.breakOff(how);
  }

  override destroy(): void {
    this.client.destroy();
  }

  override onDrain(listener: () => void): void {
    this.client.onDrain(listener);
  }

  private get isStream(): boolean {
    return this.status < 300 && this.headers["content-type"]?.startsWith(sse.contentType) === true;
  }
}
