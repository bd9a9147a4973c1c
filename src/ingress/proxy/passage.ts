import { once } from "node:events";
import {
  type ClientRequest,
  type IncomingMessage,
  request as plainRequest,
  type RequestOptions,
  type ServerResponse,
} from "node:http";
import { request as secureRequest } from "node:https";
import { connect, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { urlToHttpOptions } from "node:url";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import { isListed, isLoopback } from "../hosts.js";

export const ESTABLISHED = "HTTP/1.1 200 Connection Established\r\n\r\n";

function unreachable({ host }: URL, error: unknown): Refusal {
  return new Refusal(502, `tokentape cannot reach ${host}: ${messageOf(error) || codeOf(error)}`);
}

/** Takes traffic to hosts that are not ours, unread, by way of the machine's own proxy if it has one. */
export class Passage {
  constructor(private readonly outer: NodeJS.ProcessEnv) {}

  /** Joins a client that has sent CONNECT to its host. Rejects if the host cannot be reached. */
  async tunnel(client: Socket, url: URL): Promise<void> {
    const abandoned = new AbortController();
    client.once("close", () => abandoned.abort());
    const far = await this.open(url, abandoned.signal).catch((error: unknown) => {
      throw unreachable(url, error);
    });
    client.write(ESTABLISHED);
    // An error has destroyed both sockets, which is all that either end can be told.
    await Promise.allSettled([pipeline(client, far), pipeline(far, client)]);
  }

  /** Passes on a plain HTTP request. Rejects if no response comes. */
  async forward(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
    const { method, headers } = request;
    const proxy = this.outerProxyFor(url);
    const outgoing = proxy
      ? requestToProxy(proxy, { method, headers, path: url.href })
      : send(url, { method, headers });
    response.once("close", () => outgoing.destroy());
    request.pipe(outgoing.on("error", () => {}));
    const [answer] = (await once(outgoing, "response").catch((error: unknown) => {
      throw unreachable(url, error);
    })) as [IncomingMessage];
    response.writeHead(answer.statusCode as number, answer.rawHeaders);
    await pipeline(answer, response).catch(() => {});
  }

  private async open(url: URL, signal: AbortSignal): Promise<Socket> {
    const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
    const proxy = this.outerProxyFor(url);
    if (!proxy) {
      const host = urlToHttpOptions(url).hostname as string;
      const socket = connect({ host, port, signal, allowHalfOpen: true, noDelay: true });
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

  private outerProxyFor(url: URL): URL | undefined {
    const read = (name: string): string | undefined => this.outer[name] ?? this.outer[name.toUpperCase()];
    const proxy = (url.protocol === "https:" && read("https_proxy")) || read("http_proxy");
    // An entry stands for a domain and all below it.
    const direct = (read("no_proxy")?.match(/[^\s,]+/g) ?? [])
      .map((entry) => entry.replace(/^\*?\./, ""))
      .flatMap((domain) => [domain, `*.${domain}`]);
    if (!proxy || isLoopback(url.hostname) || isListed(direct, url)) return undefined;
    return new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
  }
}

function send(url: URL, options: RequestOptions): ClientRequest {
  return (url.protocol === "https:" ? secureRequest : plainRequest)(url, { ...options, agent: false });
}

function requestToProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const { auth } = urlToHttpOptions(proxy);
  const credentials = auth && { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` };
  return send(new URL(proxy.origin), { ...options, headers: { ...options.headers, ...credentials } });
}
