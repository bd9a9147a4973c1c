import type { RawTake } from "../../cassettes/take.js";
import { codeOf, TapeError } from "../../core/errors.js";
import type { Splitter } from "../../core/framing.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import { isEmulated } from "../../core/reply.js";
import { framingOf } from "../../framing/index.js";
import type { Operation } from "../../protocols/operation.js";
import { Capture } from "../../sources/live/capture.js";
import type { Connections } from "../../sources/live/connection.js";
import type { Outbound } from "../../sources/live/outbound.js";

/** Sends one request that no client waits for, and resolves to the whole response. */
export function resend(
  connections: Connections,
  outbound: Outbound,
  operation: Operation,
  timeoutMs: number,
): Promise<RawTake> {
  let timer: NodeJS.Timeout;
  return new Promise<RawTake>((resolve, reject) => {
    const hangUp = new AbortController();
    const giveUp = (reason: string): void => {
      hangUp.abort();
      reject(new TapeError(reason));
    };
    timer = setTimeout(giveUp, timeoutMs, `no whole answer within ${timeoutMs / 1000} s`);
    const recordedAt = new Date().toISOString();
    const startedAt = performance.now();
    const capture = new Capture(new Set(), giveUp);
    const keep = (pieces: readonly Buffer[]): void => {
      for (const bytes of pieces) capture.add({ at: performance.now() - startedAt, bytes });
    };
    let head: Pick<RawTake, "status" | "headers" | "headersAt">;
    let splitter: Splitter | undefined;

    connections.send(outbound, hangUp.signal, {
      head(status, headers) {
        head = { status, headers, headersAt: performance.now() - startedAt };
        splitter = framingOf(head, operation.framing)?.splitter();
        if (headers["content-encoding"])
          giveUp(`its encoding, ${headers["content-encoding"]}, cannot be read`);
      },
      data(bytes) {
        keep(splitter?.push(bytes) ?? [bytes]);
        if (splitter && splitter.pendingBytes > LIMITS.eventBytes)
          giveUp(`one event passed the limit of ${megabytes(LIMITS.eventBytes)}`);
      },
      end(ending) {
        keep(splitter?.flush() ?? []);
        const synthetic = isEmulated(head.headers) || undefined;
        resolve({ recordedAt, synthetic, ...head, ending, pieces: capture.pieces });
      },
      unreachable: (error) => giveUp(`cannot reach ${outbound.origin}: ${error.message || codeOf(error)}`),
    });
  }).finally(() => clearTimeout(timer));
}
