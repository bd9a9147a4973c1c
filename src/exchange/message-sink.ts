import { NO_BYTES } from "../core/frame.js";
import type { Framing, Splitter } from "../core/framing.js";
import type { HeaderList } from "../core/sink.js";
import type { SocketClient } from "../core/socket.js";
import { framingOf } from "../framing/index.js";
import { parseObject } from "../protocols/common/lenient.js";
import { failureBody } from "../protocols/error-reply.js";
import type { ResponseListener, SocketEmulation } from "../protocols/socket.js";
import { InnerSink } from "./inner-sink.js";

/** A minute of speech. An answer that takes no time then goes whole, however slowly the client reads. */
const MOST_BACKLOG_BYTES = 4 * 1024 * 1024;

/** One response on a WebSocket. Its events go to the protocol, and what breaks it breaks the connection. */
export class MessageSink extends InnerSink {
  isInterrupted = false;
  private stream: { readonly framing: Framing; readonly splitter: Splitter } | undefined;
  private hasLastEvent = false;

  constructor(
    private readonly client: SocketClient,
    private readonly listener: ResponseListener,
    private readonly emulation: SocketEmulation,
    private readonly asked: Framing | undefined,
  ) {
    super();
  }

  interrupt(): void {
    this.isInterrupted = true;
    this.close();
  }

  override head(status: number, list: HeaderList): void {
    super.head(status, list);
    const framing = status < 300 ? framingOf({ status, headers: this.headers }, this.asked) : undefined;
    this.stream = framing && { framing, splitter: framing.splitter() };
    this.listener.opened?.(this.headers);
  }

  override write(bytes: Buffer): boolean {
    if (!this.stream) return super.write(bytes);
    const events = this.stream.splitter.push(bytes).flatMap(this.stream.framing.decode);
    this.hasLastEvent ||= events.findLast(this.emulation.isLast) !== undefined;
    if (events.length > 0) this.listener.events(events);
    return this.client.backlogBytes < MOST_BACKLOG_BYTES;
  }

  override end(bytes: Buffer): void {
    super.end(bytes);
    const { status, text, listener } = this;
    if (status >= 300) {
      const body = parseObject(text) ?? failureBody(text);
      listener.refused(status, body, this.headers);
    } else if (!this.stream) listener.events([{ data: text }]);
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
}
