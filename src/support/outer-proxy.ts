import { once } from "node:events";
import {
  type ClientRequest,
  type IncomingMessage,
  request as plainRequest,
  type RequestOptions,
} from "node:http";
import { request as secureRequest } from "node:https";
import { connect, type Socket } from "node:net";
import { urlToHttpOptions } from "node:url";
import { isListed, isLoopback } from "./host-names.js";
import { asOwnTraffic } from "./own-traffic.js";

/** The machine's proxy for a URL, if it has one. Every outside connection asks here. */
export function outerProxyFor(url: URL, environment: NodeJS.ProcessEnv): URL | undefined {
  const read = (name: string): string | undefined => environment[name] ?? environment[name.toUpperCase()];
  const proxy = (url.protocol === "https:" && read("https_proxy")) || read("http_proxy");
  // An entry stands for a domain and all below it.
  const direct = (read("no_proxy")?.match(/[^\s,]+/g) ?? [])
    .map((entry) => entry.replace(/^\*?\./, ""))
    .flatMap((domain) => [domain, `*.${domain}`]);
  if (!proxy || isLoopback(url.hostname) || isListed(direct, url)) return undefined;
  return new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
}

function send(url: URL, options: RequestOptions): ClientRequest {
  const request = url.protocol === "https:" ? secureRequest : plainRequest;
  return asOwnTraffic(() => request(url, { ...options, agent: false }));
}

function requestToProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const { auth } = urlToHttpOptions(proxy);
  const credentials = auth && { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` };
  return send(new URL(proxy.origin), { ...options, headers: { ...options.headers, ...credentials } });
}

/** Starts a request, by way of the machine's own proxy if it has one. */
export function requestTo(url: URL, options: RequestOptions, environment: NodeJS.ProcessEnv): ClientRequest {
  const proxy = outerProxyFor(url, environment);
  return proxy ? requestToProxy(proxy, { ...options, path: url.href }) : send(url, options);
}

/** A TCP connection to a URL's host, by way of the machine's own proxy if it has one. */
export async function connectTo(
  url: URL,
  environment: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Socket> {
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  const proxy = outerProxyFor(url, environment);
  if (!proxy) {
    const host = urlToHttpOptions(url).hostname as string;
    const socket = asOwnTraffic(() => connect({ host, port, signal, allowHalfOpen: true, noDelay: true }));
    await once(socket, "connect");
    return socket;
  }
  const path = `${url.hostname}:${port}`;
  const asking = requestToProxy(proxy, { method: "CONNECT", path, headers: { host: path }, signal });
  const [{ statusCode }, socket, head] = (await once(asking.end(), "connect")) as [
    IncomingMessage,
    Socket,
    Buffer,
  ];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy at ${proxy.host} answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
