import { unescape as unescapePath } from "node:querystring";
import { BARE_PREFIXES, PROVIDER_NAME } from "../providers/index.js";
import type { Profile } from "../providers/profile.js";
import { rerouteStray } from "../providers/strays.js";

export const CONTROL_PREFIX = "_tokentape";

/** `[/s/<scope>]/<provider><target>`, taken apart. */
export interface Route {
  readonly scope: string;
  readonly kind: "provider" | "control" | "unknown";
  readonly provider: string;
  /** The rest, with its query. Below the control prefix it may be empty. */
  readonly target: string;
  /** The URL named no provider. */
  readonly isBare: boolean;
  /** Set if it came through the proxy: the provider's own URL, up to the target. */
  readonly proxiedBase?: string;
}

const VERSION = /^\/v\d\w*(?=\/)/;
const ANY_VERSION = "/{version}";
const URL_PARTS = /^(?:\/s\/([^/?]+))?\/([^/?]*)(.*)$/;

export function parseRoute(url: string): Route {
  const [, escapedScope = "", first = "", rest = ""] = URL_PARTS.exec(url) ?? [];
  const scope = escapedScope && unescapePath(escapedScope);
  if (first === CONTROL_PREFIX) return { scope, kind: "control", provider: "", target: rest, isBare: false };
  const implied = BARE_PREFIXES.get(first);
  if (implied)
    return { scope, kind: "provider", provider: implied, target: `/${first}${rest}`, isBare: true };
  const kind = PROVIDER_NAME.test(first) ? "provider" : "unknown";
  const target = rest.startsWith("/") ? rest : `/${rest}`;
  return { scope, kind, ...rerouteStray(first, target), isBare: false };
}

/**
 * Clients differ on whether a base URL holds the API's version: Anthropic's SDK adds `/v1`, and Vercel's
 * expects it to be there. Where ours has none, a target that lacks it gets it.
 */
export function withVersion(target: string, { basePath, routes }: Profile): string {
  if (basePath || VERSION.test(target)) return target;
  const first = `${/^\/[^/?]*/.exec(target)?.[0]}/`;
  const paths = Object.keys(routes);
  const route = paths.find((path) =>
    `${path}/`.replace(VERSION, "").replace(ANY_VERSION, "").startsWith(first),
  );
  // A route that takes any version gets one that the profile names elsewhere.
  const named = route?.startsWith(ANY_VERSION) ? paths.find((path) => VERSION.test(path)) : route;
  return (VERSION.exec(named ?? "")?.[0] ?? "") + target;
}

export function scopePath(name: string): string {
  return name ? `/s/${encodeURIComponent(name)}` : "";
}
