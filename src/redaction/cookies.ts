import type { IncomingHttpHeaders } from "node:http";
import { holdsPlaceholder } from "../core/placeholder.js";
import type { Strings } from "./request.js";
import { isWord } from "./values.js";

/** An edge network or a load balancer sets these on every response, and no login depends on them. */
const OF_THE_NETWORK =
  /^(?:__?cf\w*|AWSALB\w*|ARRAffinity\w*|GCLB|ak_bmsc|bm_\w+|(?:incap|visid_incap|nlbi)_\w+)=/;
const VALUE = /^([^=;]*=\s*"?)([^;"]*)/;
const EXPIRES = /;\s*expires=([^;]*)/i;

/** A date that was in the future on the day of recording would have a later client drop the cookie. */
function withLifetime(cookie: string, now: number): string {
  const seconds = Math.round((Date.parse(EXPIRES.exec(cookie)?.[1] ?? "") - now) / 1000);
  if (!(seconds > 0)) return cookie;
  return cookie.replace(EXPIRES, /;\s*max-age=/i.test(cookie) ? "" : `; Max-Age=${seconds}`);
}

/** `Set-Cookie` lines, with a placeholder for each value that is more than a setting such as `theme=dark`. */
export function redactCookies(
  cookies: readonly string[],
  strings: Pick<Strings, "whole" | "text">,
): string[] {
  const redact = (value: string): string =>
    value.length <= 3 || isWord(value) || /^[a-z]{2}[_-][A-Z]{2}$/.test(value) || holdsPlaceholder(value)
      ? strings.text(value)
      : strings.whole(value, "credential", "set-cookie");
  return cookies.map((cookie) => cookie.replace(VALUE, (_all, name, value) => name + redact(value)));
}

/** The cookies of a response that a replay should set. `recordedAt` is when it came. */
export function cookiesToKeep(headers: IncomingHttpHeaders, recordedAt = ""): string[] {
  const now = Date.parse(headers.date ?? "") || Date.parse(recordedAt) || Date.now();
  const cookies = [headers["set-cookie"] ?? []].flat();
  return cookies.filter((cookie) => !OF_THE_NETWORK.test(cookie)).map((cookie) => withLifetime(cookie, now));
}
