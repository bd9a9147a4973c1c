import type { IncomingHttpHeaders } from "node:http";
import { isTransportHeader, selectHeaders } from "../../cassettes/take.js";
import { Refusal } from "../../core/errors.js";
import type { HeaderMap } from "../../core/reply.js";
import { environmentPrefix } from "../../providers/index.js";
import type { Profile } from "../../providers/profile.js";
import { apiKeyOf, KEY_HEADERS } from "../call.js";

export interface Outbound {
  readonly origin: string;
  /** With its query. */
  readonly path: string;
  readonly method: string;
  readonly headers: HeaderMap;
  readonly body: Buffer;
}

export interface Inbound {
  readonly method: string;
  /** The provider's own path, with its query. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

const LOCAL_HEADER = /^(?:host|expect|accept-encoding|origin|referer|forwarded|x-forwarded-.*|sec-.*)$/;
const KEY_PARAMETER = /([?&]key=)([^&]*)/;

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
  const path = withKey(profile, prefixFor(upstream, target) + target, headers, environment);
  return { origin: upstream.origin, path, method, headers, body };
}

/** Puts the recorder's own key where the client put its stand-in. The recorder's token is never sent on. */
function withKey(profile: Profile, path: string, headers: HeaderMap, environment: NodeJS.ProcessEnv): string {
  const variable = `${environmentPrefix(profile.name)}_API_KEY`;
  const ownKey = environment[variable]?.trim();
  const places = KEY_HEADERS.filter((name) => headers[name] !== undefined);
  if (ownKey) {
    if (!/^[\x21-\x7e]+$/.test(ownKey))
      throw new Refusal(401, `${variable} holds characters that no key has.`);
    const isInQuery = !profile.requireKey && places.length === 0 && KEY_PARAMETER.test(path);
    if (isInQuery)
      return path.replace(KEY_PARAMETER, (_all, name: string) => name + encodeURIComponent(ownKey));
    for (const name of places.length
      ? places
      : [profile.style === "anthropic" ? "x-api-key" : "authorization"]) {
      headers[name] = name === "authorization" ? `Bearer ${ownKey}` : ownKey;
    }
    return path;
  }
  const token = environment.TOKENTAPE_TOKEN;
  for (const name of places) if (token && apiKeyOf({ [name]: headers[name] }) === token) delete headers[name];
  if (profile.requireKey && !apiKeyOf(headers)) {
    throw new Refusal(
      401,
      `No key for ${profile.name}: set ${variable} where tokentape runs, or send a key.`,
    );
  }
  return path;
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
