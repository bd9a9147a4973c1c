import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { unescape as unescapeName } from "node:querystring";
import { createServer } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { SCOPE_PREFIX } from "../../core/scope-carriers.js";
import type { Scopes } from "../../scopes/scopes.js";
import { codeOf, Refusal } from "../../support/errors.js";
import { isLoopback } from "../../support/host-names.js";
import type { FixedHosts } from "../fixed-hosts.js";
import type { Guard } from "../guard.js";
import { isRefused, providerOf, providersAt } from "../hosts.js";
import type { Incoming } from "../incoming.js";
import { parseRoute, type Route } from "../route.js";
import { withNamedScope } from "../scope-name.js";
import { Authority } from "./authority.js";
import { ESTABLISHED, Passage } from "./passage.js";
import { TrustFiles } from "./trust.js";

/** A connection that a client believes to lead to a provider's host, and that ends here. */
export interface Tunnel {
  readonly origin: string;
  /** What the proxy's user name gave. A request in the tunnel may name another. */
  readonly scope: string;
  /** The TCP connection that carries it. */
  readonly carrier: Socket;
}

const ABSOLUTE_URL = /^(https?:\/\/[^/?#@]+)(\/.*)$/i;

/** Takes the proxy's own headers off a request, and reads its credentials. */
function takeCredentials(headers: IncomingHttpHeaders): { scope: string; password: string | undefined } {
  const basic = /^basic\s+(\S+)/i.exec(headers["proxy-authorization"] ?? "")?.[1] ?? "";
  delete headers["proxy-authorization"];
  delete headers["proxy-connection"];
  const [, user = "", password] = /^([^:]*):(.*)$/s.exec(Buffer.from(basic, "base64").toString()) ?? [];
  return {
    scope: user.startsWith(SCOPE_PREFIX) ? unescapeName(user.slice(SCOPE_PREFIX.length)) : "",
    password,
  };
}

function parseUrl(text: string): URL {
  if (!URL.canParse(text)) throw new Refusal(400, "The proxy was given no valid host.");
  return new URL(text);
}

/** A client that does not read NO_PROXY asks the proxy for our own base URLs too. */
function isOwnAddress({ hostname, port }: URL, { localPort }: Socket): boolean {
  return isLoopback(hostname) && Number(port) === localPort;
}

function distrusted({ host }: URL): string {
  return `a client of ${host} does not trust the proxy's certificate: make it read the file in SSL_CERT_FILE`;
}

/** Answers providers' hosts as those providers. Any other host is passed through, or refused. */
export class HostProxy {
  private readonly authority = new Authority();
  readonly trust: TrustFiles;
  private readonly passage: Passage;

  constructor(
    private readonly scopes: Scopes,
    private readonly guard: Guard,
    private readonly fixedHosts: FixedHosts,
    outer: NodeJS.ProcessEnv,
    private readonly notify: (message: string) => void,
  ) {
    this.trust = new TrustFiles(this.authority.certificate, outer);
    this.passage = new Passage(outer);
  }

  /** Answers a CONNECT, or rejects with why not. `serve` is called if the connection is ours to read. */
  async connect(
    { url: authority = "", headers }: IncomingMessage,
    socket: Socket,
    isExposed: boolean,
    serve: (tunnel?: Tunnel) => void,
  ): Promise<void> {
    const { scope, password } = takeCredentials(headers);
    this.guard.authorizeProxy(headers, password, isExposed);
    const isHostAndPort = /^[^/?#@\\]+:\d+$/.test(authority);
    const url = parseUrl(
      isHostAndPort ? `${authority.endsWith(":80") ? "http" : "https"}://${authority}` : "",
    );
    const isOwn = isOwnAddress(url, socket);
    if (isOwn || providersAt(this.fixedHosts.providers(), url).length > 0) {
      socket.write(ESTABLISHED);
      serve(isOwn ? undefined : { origin: `http://${url.host}`, scope, carrier: socket });
      return;
    }
    this.admit(scope, url, url.host);
    await this.passage.tunnel(socket, url);
  }

  /** Answers the TLS handshake that a tunnel has begun with. */
  async secure(tunnel: Tunnel): Promise<[Socket, Tunnel]> {
    const url = new URL(tunnel.origin.replace("http:", "https:"));
    const identity = this.authority.identityFor(
      (urlToHttpOptions(url).hostname as string).replace(/\.$/, ""),
    );
    // HTTP/1.1 comes first, so that faults are what they are by base URL.
    const server = createServer({ ...identity, ALPNProtocols: ["http/1.1", "h2"] });
    return new Promise((resolve, reject) => {
      server
        .on("secureConnection", (socket) => resolve([socket, { ...tunnel, origin: url.origin }]))
        .on("tlsClientError", (error) => {
          if (codeOf(error)?.includes("ALERT")) this.notify(distrusted(url));
          reject(error);
        })
        .emit("connection", tunnel.carrier);
    });
  }

  /**
   * The route of a request that came in a tunnel, or with a whole URL. If it is no provider's, it is passed on,
   * and there is none. Rejects with why it is refused.
   */
  async route(
    { request, response, isExposed }: Incoming,
    tunnel: Tunnel | undefined,
  ): Promise<Route | undefined> {
    const { scope: user, password } = takeCredentials(request.headers);
    if (!tunnel) this.guard.authorizeProxy(request.headers, password, isExposed);
    const [, origin = "", target = ""] = ABSOLUTE_URL.exec((tunnel?.origin ?? "") + request.url) ?? [];
    const url = parseUrl(origin + target);
    if (response && isOwnAddress(url, response.req.socket)) return parseRoute(target);
    const { provider = "", path = "" } = providerOf(this.fixedHosts.providers(), url) ?? {};
    const unscoped = {
      scope: "",
      kind: "provider",
      provider,
      target: target.slice(path.length),
      isBare: false,
    } as const;
    const route = withNamedScope(unscoped, request.headers);
    const scope = route.scope || (tunnel?.scope ?? user);
    // Some WebSocket clients name the host that they call as their origin. No page is served from there.
    if (provider && URL.parse(request.headers.origin ?? "")?.host === url.host) delete request.headers.origin;
    if (provider) return { ...route, scope, proxiedBase: url.origin + path };
    this.admit(scope, url, tunnel ? url.host + url.pathname : url.host);
    if (!response) throw new Refusal(505, "This path is no provider's, and is passed on only over HTTP/1.1.");
    this.guard.admitPage(request.headers);
    await this.passage.forward(response.req, response, url);
    return undefined;
  }

  private admit(scopeName: string, url: URL, label: string): void {
    const scope = this.scopes.named(scopeName);
    if (isRefused(this.fixedHosts.rulesFor(scope), url)) throw this.fixedHosts.refuse(scope, label);
  }
}
