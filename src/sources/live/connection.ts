import type { IncomingHttpHeaders } from "node:http";
import type { Transform } from "node:stream";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { decompressorFor } from "../../support/compression.js";
import { codeOf } from "../../support/errors.js";
import { outerProxyFor } from "../../support/outer-proxy.js";
import { asOwnTraffic } from "../../support/own-traffic.js";
import type { Outbound } from "./outbound.js";

export type UpstreamEnding = "finish" | "close" | "reset";

export interface UpstreamListener {
  /** `content-encoding` is left in `headers` only if the body could not be decompressed. */
  head(status: number, headers: IncomingHttpHeaders): void;
  data(bytes: Buffer): void;
  end(ending: UpstreamEnding): void;
  /** No response came. */
  unreachable(error: Error): void;
}

export interface Flow {
  pause(): void;
  resume(): void;
}

/** The only code that opens an outside connection. It follows no redirect, and never tires of silence. */
export class Connections {
  /** By the proxy that each goes through, or "" for none. */
  private readonly agents = new Map<string, Dispatcher>();

  constructor(private readonly environment: NodeJS.ProcessEnv) {}

  /** After `signal` aborts, the listener hears nothing more. */
  send(outbound: Outbound, signal: AbortSignal, listener: UpstreamListener): Flow {
    let control: Dispatcher.DispatchController | undefined;
    let decompressor: Transform | undefined;
    let hasHead = false;
    /** Set if the body is to be decompressed. */
    let encoding: string | undefined;
    let ending: UpstreamEnding = "finish";
    let isOver = false;
    const hangUp = (): void => {
      isOver = true;
      decompressor?.destroy();
      control?.abort(new Error("hung up"));
    };
    const finish = (how: UpstreamEnding): void => {
      if (isOver) return;
      isOver = true;
      listener.end(how);
    };
    const endBody = (): void => (decompressor ? void decompressor.end() : finish(ending));
    const flow = {
      pause: (): void => void (decompressor ?? control)?.pause(),
      resume: (): void => void (decompressor ?? control)?.resume(),
    };
    const decompress = (bytes: Buffer, name: string): void => {
      decompressor ??= decompressorFor(name, bytes)
        ?.stream()
        .on("data", (plain: Buffer) => isOver || listener.data(plain))
        .on("drain", () => control?.resume())
        .on("end", () => finish(ending))
        .on("error", () => {
          finish("close");
          hangUp();
        });
      if (!decompressor?.write(bytes)) control?.pause();
    };
    signal.addEventListener("abort", hangUp);

    const { origin, path, method, headers, body } = outbound;
    this.dispatch(
      { origin, path, method, headers, body: body.length ? body : null, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(controller) {
          control = controller;
          if (signal.aborted) hangUp();
        },
        onResponseStart(_controller, status, headers) {
          if (status < 200) return;
          hasHead = true;
          const { "content-encoding": named = "identity", "content-length": _length, ...rest } = headers;
          encoding = decompressorFor(String(named)) && String(named);
          if (named === "identity") delete headers["content-encoding"];
          listener.head(status, encoding ? rest : headers);
        },
        onResponseData: (_controller, bytes) =>
          encoding ? decompress(bytes, encoding) : listener.data(bytes),
        onResponseEnd: endBody,
        onResponseError(_controller, error) {
          if (isOver) return;
          ending = codeOf(error) === "ECONNRESET" ? "reset" : "close";
          if (hasHead) endBody();
          else listener.unreachable(error);
        },
      },
    );
    return flow;
  }

  private dispatch(...given: Parameters<Dispatcher["dispatch"]>): void {
    asOwnTraffic(() => this.agentFor(String(given[0].origin)).dispatch(...given));
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.agents.values(), (agent) => agent.destroy()));
  }

  private agentFor(origin: string): Dispatcher {
    const uri = outerProxyFor(new URL(origin), this.environment)?.href ?? "";
    // Many proxies allow CONNECT only for TLS.
    const agent = this.agents.get(uri) ?? (uri ? new ProxyAgent({ uri, proxyTunnel: false }) : new Agent());
    this.agents.set(uri, agent);
    return agent;
  }
}
