import http, { type ClientRequest, type RequestOptions } from "node:http";
import type { ClientHttp2Session, OutgoingHttpHeaders } from "node:http2";
import { urlToHttpOptions } from "node:url";
import { headersFor, type Redirector, replace } from "./redirect.js";

type Send = (...given: unknown[]) => ClientRequest;

/** The options in the arguments of `request()`, which are a URL, options, or both. */
function optionsIn([first, second]: unknown[]): RequestOptions {
  const isUrl = typeof first === "string" || first instanceof URL;
  const given = isUrl ? second : first;
  return { ...(isUrl && urlToHttpOptions(new URL(first))), ...(typeof given === "object" && given) };
}

function urlOf({ hostname, host, port, path, socketPath }: RequestOptions, scheme: string): URL | undefined {
  const name = hostname || host || "localhost";
  const target = path || "/";
  // A request to a proxy, or over a local socket, names no host of its own here.
  if (socketPath || !target.startsWith("/")) return undefined;
  return (
    URL.parse(`${scheme}://${name.includes(":") ? `[${name}]` : name}:${port || ""}${target}`) ?? undefined
  );
}

/** Redirects `request` and `get` of `node:http` and `node:https`. Returns the ways to undo that. */
export function redirectHttp(redirector: Redirector): (() => void)[] {
  // Not imported, so that a program that never intercepts does not pay for loading TLS.
  const https = process.getBuiltinModule("node:https");
  return (["request", "get"] as const).flatMap((name) => {
    const modules = { http, https } as unknown as Record<string, Record<typeof name, Send>>;
    const originals = { "http:": http[name], "https:": https[name] } as Record<string, Send>;
    return Object.entries(modules).map(([scheme, module]) =>
      replace(module, name, (original) => (...given) => {
        const options = optionsIn(given);
        const url = urlOf(options, scheme);
        const redirect = url && redirector(url);
        if (!redirect) return original(...given);
        // The agent and the TLS settings were meant for the old host.
        const { method, auth, timeout, signal } = options;
        const kept = { method, auth, timeout, signal, headers: headersFor(redirect, options.headers) };
        const callback = given.find((argument) => typeof argument === "function");
        return (originals[redirect.url.protocol] as Send)(redirect.url, kept, callback);
      }),
    );
  });
}

/** Redirects `node:http2`, which AWS's Bedrock client uses. Each request of a session finds its own scope. */
export function redirectHttp2(redirector: Redirector): () => void {
  return replace(
    process.getBuiltinModule("node:http2"),
    "connect",
    (connect) =>
      (authority, ...rest: unknown[]): ClientHttp2Session => {
        const origin = URL.parse(String(authority))?.origin;
        const first = origin && redirector(new URL(origin));
        if (!first) return connect(authority, ...(rest as []));
        const listener = rest.find((argument) => typeof argument === "function") as () => void;
        const session = connect(first.url.origin, listener);
        replace(session, "request", (request) => (own = {}, options) => {
          const headers = own as OutgoingHttpHeaders;
          const redirect = redirector(new URL(origin + (headers[":path"] ?? "/"))) ?? first;
          const path = redirect.url.pathname + redirect.url.search;
          return request.call(session, { ...headersFor(redirect, headers), ":path": path }, options);
        });
        return session;
      },
  );
}
