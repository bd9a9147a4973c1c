import type { IncomingHttpHeaders } from "node:http";
import { unescape as unescapeName } from "node:querystring";
import { BAGGAGE_KEY, SCOPE_HEADER, SCOPE_PREFIX } from "../core/scope-carriers.js";
import { PLACEHOLDER_KEY } from "../providers/profile.js";
import { KEY_HEADERS } from "../sources/call.js";
import type { Route } from "./route.js";

const BAGGAGE_MEMBER = /^\s*tokentape-scope\s*=([^;]*)/;
/** A whole key, or the access key in an AWS signature. */
const IN_KEY_HEADER = /(?<=^|^bearer )tokentape-scope-(.+)|(?<=Credential=)tokentape-scope-([^/]+)/i;
const IN_QUERY = /(?<=[?&]key=)tokentape-scope-([^&]+)/;

function takeFromHeader(headers: IncomingHttpHeaders): string | undefined {
  const name = headers[SCOPE_HEADER];
  if (name === undefined) return undefined;
  delete headers[SCOPE_HEADER];
  return String(name);
}

function takeFromBaggage(headers: IncomingHttpHeaders): string | undefined {
  const { baggage } = headers;
  if (typeof baggage !== "string" || !baggage.includes(BAGGAGE_KEY)) return undefined;
  const members = baggage.split(",");
  const others = members.filter((member) => !BAGGAGE_MEMBER.test(member));
  if (others.length > 0) headers.baggage = others.join(",").trim();
  else delete headers.baggage;
  return members.flatMap((member) => BAGGAGE_MEMBER.exec(member)?.[1] ?? [])[0]?.trim();
}

function takeFromKey(headers: IncomingHttpHeaders): string | undefined {
  let name: string | undefined;
  for (const header of KEY_HEADERS) {
    const key = headers[header] as string | undefined;
    const found = key?.includes(SCOPE_PREFIX) && IN_KEY_HEADER.exec(key);
    if (!found) continue;
    name ??= found[1] ?? found[2];
    headers[header] = found.input.replace(IN_KEY_HEADER, PLACEHOLDER_KEY);
  }
  return name;
}

/**
 * The route in the scope that the request names: by its URL, else its header, its baggage or its key.
 * Every name is taken out of `headers` and the target, so that nothing later can send it on or store it.
 */
export function withNamedScope(route: Route, headers: IncomingHttpHeaders): Route {
  const inHeader = takeFromHeader(headers);
  const inBaggage = takeFromBaggage(headers);
  const inKey = takeFromKey(headers);
  const inQuery = route.target.includes(SCOPE_PREFIX) ? IN_QUERY.exec(route.target)?.[1] : undefined;
  const name = inHeader || inBaggage || inKey || inQuery;
  if (!name) return route;
  const target = inQuery ? route.target.replace(IN_QUERY, PLACEHOLDER_KEY) : route.target;
  return { ...route, target, scope: route.scope || unescapeName(name) };
}
