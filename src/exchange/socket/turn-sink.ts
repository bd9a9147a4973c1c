import { stringifyExact } from "../../core/json-text.js";
import type { HeaderList, Sink } from "../../core/sink.js";
import type { SocketClient } from "../../core/socket.js";
import { sse } from "../../framing/sse.js";
import { encodeTexts, webSocket } from "../../framing/websocket.js";
import { parseObject } from "../../protocols/common/lenient.js";

const LAST_EVENT = /^(?:response\.(?:completed|incomplete|failed)|error)$/;

/** An HTTP error as OpenAI's WebSocket tells of one. */
function errorEvent(status: number, body: string, headers?: Record<string, string>): Buffer {
  const fields = parseObject(body) ?? { error: { type: "server_error", message: body } };
  return webSocket.encode(
    { data: stringifyExact({ type: "error", status, ...fields, headers }) },
    0,
  ) as Buffer;
}

/** One response of the Responses API, on a WebSocket: each event is a message, and an HTTP error is an event. */
export class TurnSink implements Sink {
  isHeadSent = false;
  isFinished = false;
  readonly omitsBody = false;
  private status = 200;
  private headers: Record<string, string> = {};
  private readonly splitter = sse.splitter();
  /** The start of an event that is not yet whole. */
  private readonly held: Buffer[] = [];
  private readonly plain: Buffer[] = [];
  private hasLastEvent = false;
  /** Call it also if the WebSocket closes. */
  close!: () => void;
  readonly closed = new Promise<void>((resolve) => {
    this.close = resolve;
  });

  constructor(private readonly client: SocketClient) {}

  head(status: number, list: HeaderList): void {
    this.isHeadSent = true;
    this.status = status;
    for (let index = 0; index < list.length; index += 2)
      this.headers[list[index] as string] = String(list[index + 1]);
  }

  write(bytes: Buffer): boolean {
    if (!this.isStream) return this.plain.push(bytes) > 0;
    const whole = this.splitter.frameEnds(bytes).at(-1);
    const events =
      whole === undefined
        ? []
        : sse.decode(Buffer.concat([...this.held.splice(0), bytes.subarray(0, whole)]));
    if (whole !== bytes.length) this.held.push(bytes.subarray(whole));
    this.hasLastEvent ||= events.some(({ event, data }) =>
      LAST_EVENT.test(event ?? String(parseObject(data)?.type)),
    );
    return this.client.write(encodeTexts(events.map(({ data }) => data)));
  }

  end(bytes: Buffer): void {
    const { client, status } = this;
    this.write(bytes);
    const text = Buffer.concat(this.plain).toString();
    if (status >= 300) client.write(errorEvent(status, text, this.retryHeaders));
    else if (!this.isStream) client.write(webSocket.encode({ data: text }, 0) as Buffer);
    // Nothing else would tell the client that a truncated answer is over.
    else if (!this.hasLastEvent) client.end(Buffer.alloc(0));
    this.isFinished = true;
    this.close();
  }

  breakOff(how: "close" | "reset"): void {
    this.client.breakOff(how);
  }

  destroy(): void {
    this.client.destroy();
  }

  onDrain(listener: () => void): void {
    this.client.onDrain(listener);
  }

  onClose(listener: () => void): void {
    void this.closed.then(listener);
  }

  private get isStream(): boolean {
    return this.status < 300 && this.headers["content-type"]?.startsWith(sse.contentType) === true;
  }

  private get retryHeaders(): Record<string, string> | undefined {
    const named = Object.entries(this.headers).filter(([name]) => name.startsWith("retry-after"));
    return named.length > 0 ? Object.fromEntries(named) : undefined;
  }
}
