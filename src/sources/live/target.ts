import type { IncomingHttpHeaders } from "node:http";
import { isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import { withHeadersRestored } from "../../providers/asking-headers.js";
import { type Profile, upstreamOf } from "../../providers/profile.js";
import { Refusal } from "../../support/errors.js";
import { rootOf } from "../own-urls.js";
import { withCredentials } from "./credentials.js";
import type { Outbound } from "./outbound.js";
import { refuseStandIns } from "./stand-ins.js";

export interface Inbound {
  readonly method: string;
  /** The provider's own path, with its query. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

const LOCAL_HEADER = /^(?:host|expect|accept-encoding|origin|referer|forwarded|x-forwarded-.*|sec-.*)$/;

/** The request to send to the provider. Its host comes from the profile alone. */
export function outboundFor(profile: Profile, given: Inbound, environment: NodeJS.ProcessEnv): Outbound {
  const inbound = withHeadersRestored(profile, given);
  const { method, target, body } = inbound;
  if (/(?:^|\/|\\|%2f|%5c)(?:\.|%2e){2}(?:$|\/|\\|%2f|%5c)/i.test(target.split("?")[0] ?? "")) {
    throw new Refusal(400, "A path with '..' in it is not forwarded.");
  }
  const upstream = upstreamOf(profile, environment, inbound);
  if (!upstream) throw new Refusal(400, `No host is known for ${profile.name}: give --upstream URL.`);
  const root = rootOf(upstream, target);
  const { origin } = new URL(root);
  const headers = selectHeaders(
    inbound.headers,
    (name) => !isTransportHeader(name) && !LOCAL_HEADER.test(name),
  );
  // A browser sends localhost's cookies, which are not the provider's business.
  if (inbound.headers["sec-fetch-site"]) delete headers.cookie;
  // A compressor can hold events back.
  headers["accept-encoding"] = "identity";
  const path = root.slice(origin.length) + target;
  const request = { origin, root, path, method, headers, body };
  const outbound = withCredentials(profile, request, environment, inbound.headers.host);
  refuseStandIns(outbound);
  return outbound;
}
