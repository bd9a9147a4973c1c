import type { HeaderMap } from "../../core/reply.js";

/** A request as it is sent to a provider. */
export interface Outbound {
  readonly origin: string;
  /** The URL that `/<provider>` stands for. */
  readonly root: string;
  /** With its query. */
  readonly path: string;
  readonly method: string;
  readonly headers: HeaderMap;
  readonly body: Buffer;
}
