import type { IncomingHttpHeaders } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { transientFailureOf } from "../../cassettes/failures.js";
import { type RawTake, type RedactedExchange, redactExchange } from "../../cassettes/take.js";
import type { StoredRequest } from "../../core/request.js";
import type { Routing } from "../../protocols/operation.js";
import { resolveOperation } from "../../protocols/operation.js";
import { Redactor, type RedactorData } from "../../redaction/redactor.js";
import { onWorker } from "../../support/worker-thread.js";

/** An exchange with a provider, not yet redacted. */
export interface LiveExchange {
  readonly request: StoredRequest;
  readonly headers: IncomingHttpHeaders;
  readonly requestBytes: number;
  readonly profile: Routing;
  readonly raw: RawTake;
}

export interface StorableExchange extends RedactedExchange {
  /** Why the take is a transient failure, if it is one. */
  readonly failure: string | undefined;
}

/** Less than this takes a few milliseconds, which is sooner than the worker starts. */
const WORKER_FROM_BYTES = 64 * 1024;

function storable({ request, headers, raw, profile }: LiveExchange, redactor: Redactor): StorableExchange {
  const operation = resolveOperation(request, profile);
  const redacted = redactExchange(request, headers, raw, redactor, operation);
  return { ...redacted, failure: transientFailureOf(operation, redacted.take) };
}

/** The worker's side. The body comes in one piece, since thousands of small buffers are slow to copy. */
export function storableJob(
  exchange: LiveExchange,
  body: Uint8Array,
  layout: readonly (readonly [at: number, length: number])[],
  redactor: RedactorData,
): StorableExchange {
  let end = body.byteOffset;
  const pieces = layout.map(([at, length]) => {
    end += length;
    return { at, bytes: Buffer.from(body.buffer, end - length, length) };
  });
  return storable({ ...exchange, raw: { ...exchange.raw, pieces } }, Redactor.fromData(redactor));
}

/** Redacts exchanges one at a time, and large ones on the worker, so that open streams keep their true times. */
export class RedactionQueue {
  private readonly latest = { small: Promise.resolve(), large: Promise.resolve() };

  /** It learns the secrets of each exchange, as a later prompt or answer may repeat them. */
  constructor(public redactor: Redactor) {}

  redact(exchange: LiveExchange): Promise<StorableExchange> {
    const size = exchange.raw.pieces.reduce((sum, { bytes }) => sum + bytes.length, exchange.requestBytes);
    const lane = size < WORKER_FROM_BYTES ? "small" : "large";
    const result = this.latest[lane].then(async () => {
      await nextTurn();
      const redacted = lane === "small" ? storable(exchange, this.redactor) : await this.offThread(exchange);
      this.redactor = this.redactor.knowing(redacted.secrets);
      return redacted;
    });
    const ignore = (): void => {};
    this.latest[lane] = result.then(ignore, ignore);
    return result;
  }

  private offThread({ raw, profile: { routes, style }, ...rest }: LiveExchange): Promise<StorableExchange> {
    return onWorker<typeof storableJob>(
      "storable",
      { ...rest, profile: { routes, style }, raw: { ...raw, pieces: [] } },
      Buffer.concat(raw.pieces.map(({ bytes }) => bytes)),
      raw.pieces.map(({ at, bytes }) => [at, bytes.length]),
      this.redactor.toData(),
    );
  }
}
