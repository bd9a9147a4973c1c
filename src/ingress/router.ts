import type { IncomingMessage, ServerResponse } from "node:http";
import { joinFrames, NO_BYTES } from "../core/frame.js";
import { type HeaderMap, plainReply, type Reply } from "../core/reply.js";
import type { Sink } from "../core/sink.js";
import { answer } from "../exchange/answer.js";
import { providerNames, type Services } from "../exchange/services.js";
import { errorReply } from "../protocols/error-reply.js";
import { resolveOperation } from "../protocols/operation.js";
import type { Scope } from "../scopes/scope.js";
import { Call } from "../sources/call.js";
import { Refusal, refusalOf } from "../support/errors.js";
import { TickQueue } from "../support/tick-queue.js";
import { readBody } from "./body.js";
import { type Guard, preflightHeaders } from "./guard.js";
import type { Incoming } from "./incoming.js";
import { meantRoute } from "./rewrite.js";
import { CONTROL_PREFIX, parseRoute, type Route, scopePath } from "./route.js";
import { withNamedScope } from "./scope-name.js";

export type ControlHandler = (route: Route, request: IncomingMessage, response: ServerResponse) => void;

/** The inspector's own files hold no data, and a link to them may come from anywhere. */
const PAGE_FILE = /^(?:\/|\/assets\/[\w.-]+)?(?:\?.*)?$/;

function send(sink: Sink, { status, headers, body }: Reply, extra: HeaderMap): void {
  const bytes = joinFrames(body.frames);
  sink.head(status, Object.entries({ ...headers, ...extra, "content-length": `${bytes.length}` }).flat());
  sink.end(bytes);
}

/** Provider routes are served here, and not by Express, which costs more than a whole replay. */
export class Router {
  private readonly queue = new TickQueue();
  private control: Promise<ControlHandler> | undefined;

  constructor(
    private readonly services: Services,
    private readonly guard: Guard,
    private readonly loadControl: () => Promise<ControlHandler>,
  ) {}

  /** An app that has mounted us serves every other path itself. */
  isOurs(url: string): boolean {
    const { kind, provider } = parseRoute(url);
    return kind === "provider" ? providerNames(this.services).includes(provider) : kind === "control";
  }

  /** `route` is given for a request that came through the proxy. */
  handle(incoming: Incoming, route = routeOf(incoming)): void {
    const { request, sink, isExposed } = incoming;
    let headers: HeaderMap = {};
    try {
      const isPage = route.kind === "control" && request.method === "GET" && PAGE_FILE.test(route.target);
      headers = this.guard.admitPage(isPage ? { origin: request.headers.origin } : request.headers);
      if (request.method === "OPTIONS" && request.headers["access-control-request-method"]) {
        sink.head(204, Object.entries({ ...headers, ...preflightHeaders(request.headers) }).flat());
        sink.end(NO_BYTES);
      } else if (route.kind === "provider") {
        const scope = this.services.scopes.named(route.scope);
        const meant = meantRoute(route, request.headers, scope, this.services.cassettes?.store);
        const serve = (final: Route): void => this.serveProvider(incoming, final, scope, headers);
        if (meant instanceof Promise)
          meant.then(serve).catch((error) => this.refuse(incoming, error, route, headers));
        else serve(meant);
      } else if (route.kind === "unknown") {
        throw this.unknownPath();
      } else if (route.target === "/health") {
        send(sink, plainReply(200, '{"status":"ok"}'), headers);
      } else {
        // Beyond loopback, the page must load in order to ask for the token.
        if (!isPage || !isExposed) this.guard.authorize(request.headers, isExposed);
        this.serveControl(incoming, route, headers);
      }
    } catch (error) {
      this.refuse(incoming, error, route, headers);
    }
  }

  /** Answers with an error, in the shape of the provider that was asked. */
  refuse({ request, sink }: Incoming, error: unknown, route = parseRoute(""), headers: HeaderMap = {}): void {
    const { scopes, redactor } = this.services;
    const { provider, target } = route;
    const { status, message, details } = refusalOf(error);
    const asked = { provider, method: `${request.method}`, path: target.split("?")[0] as string };
    const { style } = resolveOperation(asked, scopes.root.profile(provider));
    const reply = errorReply(style, status, redactor.text(message), details);
    send(sink, reply, { ...headers, "x-tokentape-source": "generated" });
  }

  private unknownPath(): Refusal {
    const prefixes = [...this.services.profiles.keys()].map((name) => `/${name}`).join(", ");
    return new Refusal(
      404,
      `This is tokentape. Paths begin with ${prefixes}; the inspector is at /${CONTROL_PREFIX}/.`,
    );
  }

  private serveProvider(incoming: Incoming, route: Route, scope: Scope, headers: HeaderMap): void {
    const { services } = this;
    const { request, sink, socket, isExposed } = incoming;
    const { provider, proxiedBase } = route;
    const authorizeLive = (): void => {
      // The proxy has checked its caller already.
      if (proxiedBase === undefined) this.guard.authorize(request.headers, isExposed);
    };
    const serve = (body: Buffer | Refusal): void => {
      if (sink.isClosed) return;
      const refusal = body instanceof Refusal ? body : undefined;
      // A throw from a queued job would end the process.
      try {
        const profile = scope.profile(provider);
        const content = services.contents.contentOf({
          provider,
          method: `${request.method}`,
          target: route.target,
          upgrade: socket && "websocket",
          contentType: request.headers["content-type"],
          bytes: body instanceof Refusal ? NO_BYTES : body,
        });
        const base = proxiedBase ?? `${serverUrlOf(incoming)}${scopePath(scope.name)}/${provider}`;
        const call = new Call(content, request.headers, profile, route.isBare, base);
        const arrival = { call, scope, sink, headers, authorizeLive, refusal };
        if (!socket) return void answer(arrival, services);
        import("../exchange/socket.js")
          .then(({ serveSocket }) => serveSocket(arrival, socket, services))
          .catch((error: unknown) => this.refuse(incoming, error, route, headers));
      } catch (error) {
        this.refuse(incoming, error, route, headers);
      }
    };
    if (socket) serve(NO_BYTES);
    else readBody(request, (body) => this.queue.add(() => serve(body)));
  }

  private serveControl(incoming: Incoming, route: Route, headers: HeaderMap): void {
    const { response } = incoming;
    if (!response) throw new Refusal(505, "The control API and the inspector speak only HTTP/1.1.");
    this.control ??= this.loadControl();
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    this.control
      .then((control) => control(route, response.req, response))
      .catch((error: unknown) => this.refuse(incoming, error, route, headers));
  }
}

function routeOf({ request }: Incoming): Route {
  return withNamedScope(parseRoute(request.url ?? ""), request.headers);
}

function serverUrlOf({ request, mountedAt }: Incoming): string {
  return mountedAt ?? `http://${request.headers.host ?? "localhost"}`;
}
