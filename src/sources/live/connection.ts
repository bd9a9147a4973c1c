import type { IncomingHttpHeaders } from "node:http";
import type { Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { codeOf } from "../../core/errors.js";
import type { Outbound } from "./outbound.js";

export type UpstreamEnding = "finish" | "close" | "reset";

export interface ResponseListener {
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

function decompressorFor(encoding: string): Transform | undefined {
  // With these flush modes, a body that breaks off still gives up all that it held.
  if (/^(?:x-)?gzip$|^deflate$/i.test(encoding)) return createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  if (/^br$/i.test(encoding))
    return createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  return undefined;
}

/** The only code that opens an outside connection. It follows no redirect, and never tires of silence. */
export class Connections {
  private readonly agent: Dispatcher;

  constructor(environment: NodeJS.ProcessEnv) {
    this.agent = new EnvHttpProxyAgent({
      httpProxy: environment.http_proxy ?? environment.HTTP_PROXY ?? "",
      httpsProxy: environment.https_proxy ?? environment.HTTPS_PROXY ?? "",
      noProxy: environment.no_proxy ?? environment.NO_PROXY ?? "",
      // Many proxies allow CONNECT only for TLS.
      proxyTunnel: false,
    });
  }

  /** After `signal` aborts, the listener hears nothing more. */
  send(outbound: Outbound, signal: AbortSignal, listener: ResponseListener): Flow {
    let control: Dispatcher.DispatchController | undefined;
    let decompressor: Transform | undefined;
    let hasHead = false;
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
    signal.addEventListener("abort", hangUp);

    const { body, ...request } = outbound;
    this.agent.dispatch(
      { ...request, body: body.length ? body : null, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(controller) {
          control = controller;
          if (signal.aborted) hangUp();
        },
        onResponseStart(controller, status, { "content-encoding": encoding = "identity", ...headers }) {
          if (status < 200) return;
          hasHead = true;
          decompressor = decompressorFor(String(encoding))
            ?.on("data", (bytes: Buffer) => isOver || listener.data(bytes))
            .on("drain", () => controller.resume())
            .on("end", () => finish(ending))
            .on("error", () => {
              finish("close");
              hangUp();
            });
          const isOpaque = !decompressor && encoding !== "identity";
          listener.head(status, isOpaque ? { ...headers, "content-encoding": String(encoding) } : headers);
        },
        onResponseData(controller, bytes) {
          if (!decompressor) listener.data(bytes);
          else if (!decompressor.write(bytes)) controller.pause();
        },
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

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
