import type * as Aws4 from "aws4";
import type { HeaderMap } from "../../core/reply.js";
import { loadLibrary } from "../../support/libraries.js";
import type { Outbound } from "./outbound.js";

/** The headers, beside `authorization`, that belong to a client's own signature. */
export const SIGNATURE_HEADERS = ["x-amz-date", "x-amz-security-token", "x-amz-content-sha256"];

/** Other headers may still change on the way. */
const SIGNED_HEADER = /^(?:content-type$|x-amzn?-(?!trace-id))/;

interface Signer {
  readonly service: string;
  readonly region: string;
  readonly credentials: Aws4.Credentials;
}

/** The headers that sign a request with AWS Signature Version 4. */
export function signatureHeaders(outbound: Outbound, { service, region, credentials }: Signer): HeaderMap {
  const { origin, method, path, body } = outbound;
  const { sign } = loadLibrary("aws4") as typeof Aws4;
  const covered = Object.entries(outbound.headers).filter(([name]) => SIGNED_HEADER.test(name));
  const request = { host: new URL(origin).host, method, path, body, service, region };
  const { headers = {} } = sign({ ...request, headers: Object.fromEntries(covered) }, credentials);
  const added = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)] as const);
  return Object.fromEntries(added.filter(([name]) => name !== "host" && name !== "content-length"));
}
