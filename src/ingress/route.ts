import { unescape as unescapePath } from "node:querystring";
import { BARE_PREFIXES, PROVIDER_NAME } from "../providers/index.js";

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
  return { scope, kind, provider: first, target, isBare: false };
}

export function scopePath(name: string): string {
  return name ? `/s/${encodeURIComponent(name)}` : "";
}
