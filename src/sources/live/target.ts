import type { IncomingHttpHeaders } from "node:http";
import { isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import { Refusal } from "../../core/errors.js";
import type { Profile } from "../../providers/profile.js";
import { withCredentials } from "./credentials.js";
import type { Outbound } from "./outbound.js";

export interface Inbound {
  readonly method: string;
  /** The provider's own path, with its query. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

const LOCAL_HEADER = /^(?:host|expect|accept-encoding|origin|referer|forwarded|x-forwarded-.*|sec-.*)$/;

/** What goes before a target on the upstream. One pasted with its `/v1` must not give `/v1/v1`. */
function prefixFor(upstream: URL, target: string): string {
  const steps = upstream.pathname.split("/").filter(Boolean);
  const overlapAt = steps.findIndex((_step, index) => target.startsWith(`/${steps.slice(index).join("/")}/`));
  return (overlapAt === -1 ? steps : steps.slice(0, overlapAt)).map((step) => `/${step}`).join("");
}

/** The request to send to the provider. Its host comes from the profile alone. */
export function outboundFor(profile: Profile, inbound: Inbound, environment: NodeJS.ProcessEnv): Outbound {
  const { method, target, body } = inbound;
  if (/(?:^|\/|\\|%2f|%5c)(?:\.|%2e){2}(?:$|\/|\\|%2f|%5c)/i.test(target.split("?")[0] ?? "")) {
    throw new Refusal(400, "A path with '..' in it is not forwarded.");
  }
  const upstream = new URL(profile.upstream as string);
  const headers = selectHeaders(
    inbound.headers,
    (name) => !isTransportHeader(name) && !LOCAL_HEADER.test(name),
  );
  // A browser sends localhost's cookies, which are not the provider's business.
  if (inbound.headers["sec-fetch-site"]) delete headers.cookie;
  // A compressor can hold events back.
  headers["accept-encoding"] = "identity";
  const path = prefixFor(upstream, target) + target;
  return withCredentials(profile, { origin: upstream.origin, path, method, headers, body }, environment);
}

/** Redirects are never followed. One that stays on the upstream is made relative, so the client comes back to us. */
export function relativeLocation(location: string, outbound: Outbound, target: string): string {
  const sent = outbound.origin + outbound.path;
  const destination = URL.canParse(location, sent) ? new URL(location, sent) : undefined;
  const ownPath = target.split("?")[0] as string;
  const prefix = (outbound.path.split("?")[0] as string).slice(0, -ownPath.length);
  if (destination?.origin !== outbound.origin || !destination.pathname.startsWith(`${prefix}/`))
    return location;
  const toRoot = "../".repeat(ownPath.split("/").length - 2) || "./";
  return toRoot + destination.pathname.slice(prefix.length + 1) + destination.search;
}
