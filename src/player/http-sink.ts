import type { ServerResponse } from "node:http";
import { systemClock } from "../core/clock.js";
import type { HeaderList, Sink } from "../core/sink.js";

// fetch throws away what it has received but not yet handed over when a connection dies, so the client gets
// time to read. Several short waits, and not one long one, give it turns even on a busy shared event loop.
const GRACE_STEPS = 6;
const GRACE_STEP_MS = 10;

/** Calls back once a client has had time to read what was sent, unless the sink closes first. */
export function afterGrace(sink: Sink, then: () => void): void {
  let cancel: (() => void) | undefined;
  const step = (stepsLeft: number): void => {
    if (stepsLeft === 0) then();
    else cancel = systemClock.at(systemClock.now() + GRACE_STEP_MS, () => step(stepsLeft - 1));
  };
  sink.onClose(() => cancel?.());
  step(GRACE_STEPS);
}

/** A response on an HTTP/1.1 connection. */
export class HttpSink implements Sink {
  constructor(private readonly response: ServerResponse) {}

  get isHeadSent(): boolean {
    return this.response.headersSent;
  }

  get isFinished(): boolean {
    return this.response.writableFinished;
  }

  get omitsBody(): boolean {
    return this.response.req.method === "HEAD";
  }

  head(status: number, headers: HeaderList): void {
    this.response.writeHead(status, headers);
  }

  write(bytes: Buffer): boolean {
    // flushHeaders() would send the head as UTF-8, and so change each byte of it above 127.
    return bytes.length === 0 ? this.response.write("", "latin1") : this.response.write(bytes);
  }

  end(bytes: Buffer): void {
    this.response.end(bytes);
  }

  breakOff(how: "close" | "reset"): void {
    const kill = (): void => {
      const { socket } = this.response;
      // Only plain TCP can be reset: a user's own app may mount us on TLS or a pipe.
      if (how === "reset" && socket?.remotePort && !("encrypted" in socket)) socket.resetAndDestroy();
      else socket?.destroy();
    };
    this.response.write("", (error) => {
      if (!error) afterGrace(this, kill);
    });
  }

  destroy(): void {
    this.response.destroy();
  }

  onDrain(listener: () => void): void {
    this.response.once("drain", listener);
  }

  onClose(listener: () => void): void {
    const { response } = this;
    response.on("close", listener);
    if (response.socket) return;
    // A pipelined response hears nothing of its connection until its turn comes.
    const { socket } = response.req;
    socket.setMaxListeners(0).once("close", listener);
    response.once("socket", () => socket.off("close", listener));
  }
}
