import { unescape as unescapePath } from "node:querystring";
import { match } from "path-to-regexp";
import type { Framing } from "../core/framing.js";
import type { StoredRequest } from "../core/request.js";
import { sse } from "../framing/sse.js";
import type { JsonObject } from "../support/json.js";
import type { Codec } from "./codec.js";
import { asObject, asString } from "./common/lenient.js";
import { ENDPOINTS, type EndpointName, type Format, STYLES, type StyleName } from "./index.js";
import type { Action, Params, Style } from "./protocol.js";

/** What a request asks for. It is resolved once, and nothing downstream guesses it from a path or a body. */
export interface Operation {
  readonly action: Action | undefined;
  /** Set if the provider's profile emulates this path. */
  readonly endpoint: EndpointName | undefined;
  readonly params: Params;
  /** Known also on a path that only looks like a format's. */
  readonly codec: Codec | undefined;
  readonly format: Format | undefined;
  /** The JSON body as its protocol reads it. Empty if there is none. */
  readonly body: JsonObject;
  readonly model: string | undefined;
  /** Set if it asks for a stream. */
  readonly framing: Framing | undefined;
  readonly style: Style;
  /** What it was resolved under. Resolve another form of the request, such as the redacted one, under this too. */
  readonly routing: Routing;
}

/** As much of a profile as resolving needs. It can be sent to another thread. */
export interface Routing {
  readonly routes: Routes;
  readonly style: StyleName;
}

export type Routes = Readonly<Record<string, EndpointName>>;

interface Found extends Pick<Operation, "action" | "endpoint" | "params"> {}

type Finder = (request: StoredRequest, body: JsonObject) => Found | undefined;

const NOT_FOUND: Found = { action: undefined, endpoint: undefined, params: {} };
const USUAL_ACTIONS = Object.values(ENDPOINTS)
  .flat()
  .filter(({ usualPath }) => usualPath);
const finders = new WeakMap<Routes, Finder>();

/** `{name}` takes one segment of a path, and `{+name}` several. All else is literal. */
function matcherFor(template: string): (path: string) => Params | undefined {
  const pattern = template.replace(/\{(\+?)(\w+)\}|[^\w/]/g, (literal, isMany: string, name?: string) =>
    name ? `${isMany ? "*" : ":"}"${name}"` : `\\${literal}`,
  );
  const matches = match<Params>(pattern, { sensitive: true, trailing: false, decode: false });
  return (path) => {
    const found = matches(path);
    return found ? found.params : undefined;
  };
}

function unescaped(params: Params = {}): Params {
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, unescapePath(value)]));
}

/** A WebSocket's requests are told from plain ones at the same path. */
const methodOf = ({ method, upgrade }: Pick<Action, "method" | "upgrade">): string =>
  upgrade ? `${method} ${upgrade}` : method;

function takes({ action, params }: Found, body: JsonObject): boolean {
  return action?.takes?.(body, params) ?? true;
}

function finderFor(routes: Routes): Finder {
  const literal = new Map<string, Found[]>();
  const templated: { found: Found; matches: ReturnType<typeof matcherFor> }[] = [];
  for (const [route, endpoint] of Object.entries(routes)) {
    for (const action of ENDPOINTS[endpoint]) {
      const template = route + (action.suffix ?? "");
      const found = { action, endpoint, params: {} };
      const key = `${methodOf(action)} ${template}`;
      if (template.includes("{")) templated.push({ found, matches: matcherFor(template) });
      else literal.set(key, [...(literal.get(key) ?? []), found]);
    }
  }
  return (request, body) => {
    const [method, { path }] = [methodOf(request), request];
    const exact = literal.get(`${method} ${path}`)?.find((found) => takes(found, body));
    if (exact) return exact;
    for (const { found, matches } of templated) {
      const params = methodOf(found.action as Action) === method && matches(path);
      const candidate = params && { ...found, params: unescaped(params) };
      if (candidate && takes(candidate, body)) return candidate;
    }
    return undefined;
  };
}

function findUsual(request: StoredRequest, body: JsonObject): Found {
  for (const action of USUAL_ACTIONS) {
    const found = methodOf(action) === methodOf(request) && action.usualPath?.exec(request.path);
    const candidate = found && { action, endpoint: undefined, params: unescaped(found.groups) };
    if (candidate && takes(candidate, body)) return candidate;
  }
  return NOT_FOUND;
}

function sseFor(codec: Codec | undefined): Framing {
  return codec?.heartbeat ? { ...sse, heartbeat: sse.encode(codec.heartbeat) } : sse;
}

export function resolveOperation(
  request: StoredRequest,
  { routes, style }: Routing,
  json: JsonObject = asObject(request.body),
): Operation {
  if (!finders.has(routes)) finders.set(routes, finderFor(routes));
  const { action, endpoint, params } = finders.get(routes)?.(request, json) ?? findUsual(request, json);
  const body = action?.read?.(json, params, request) ?? json;
  return {
    action,
    endpoint,
    params,
    codec: action?.codec,
    format: action?.codec?.format as Format | undefined,
    body,
    model: asString(body.model),
    framing: body.stream === true ? (action?.framing?.(request) ?? sseFor(action?.codec)) : undefined,
    style: action?.style ?? STYLES[style],
    routing: { routes, style },
  };
}

/** The format, if its answers are text, which a fault can cut short or reshape. */
export function textFormatOf({ codec, format }: Operation): Format | undefined {
  return codec?.isMedia ? undefined : format;
}
