import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf, Refusal } from "../core/errors.js";
import { joinFrames } from "../core/frame.js";
import { type HeaderMap, plainReply, type Reply } from "../core/reply.js";
import { TurnQueue } from "../core/turn-queue.js";
import { Exchange } from "../exchange/exchange.js";
import type { Services } from "../exchange/services.js";
import { HttpSink } from "../player/http-sink.js";
import { errorReply } from "../protocols/error-reply.js";
import { operationOf } from "../providers/index.js";
import type { Scope } from "../scopes/scope.js";
import { Call } from "../sources/call.js";
import { readBody } from "./body.js";
import { type Guard, preflightHeaders } from "./guard.js";
import { CONTROL_PREFIX, parseRoute, type Route } from "./route.js";

export type ControlHandler = (route: Route, request: IncomingMessage, response: ServerResponse) => void;

const NO_BODY = Buffer.alloc(0);
/** The inspector's own files hold no data, and a link to them may come from anywhere. */
const PAGE_FILE = /^(?:\/|\/assets\/[\w.-]+)?(?:\?.*)?$/;

function send(response: ServerResponse, { status, headers, body }: Reply, extra: HeaderMap): void {
  response.writeHead(status, { ...headers, ...extra }).end(joinFrames(body.frames));
}

/** Provider routes are served here, on plain `node:http`: Express costs more than a whole replay. */
export class Router {
  private readonly queue = new TurnQueue();
  private control: Promise<ControlHandler> | undefined;

  constructor(
    private readonly services: Services,
    private readonly guard: Guard,
    private readonly loadControl: () => Promise<ControlHandler>,
  ) {}

  /** `next` is given by an app that has mounted us, and gets the paths that are not ours. */
  handle(request: IncomingMessage, response: ServerResponse, isExposed: boolean, next?: () => void): void {
    const route = parseRoute(request.url ?? "");
    let headers: HeaderMap = {};
    try {
      if (next && !this.isOurs(route)) {
        next();
        return;
      }
      const isPage = route.kind === "control" && request.method === "GET" && PAGE_FILE.test(route.target);
      headers = this.guard.admitPage(isPage ? { origin: request.headers.origin } : request.headers);
      if (request.method === "OPTIONS" && request.headers["access-control-request-method"]) {
        response.writeHead(204, { ...headers, ...preflightHeaders(request.headers) }).end();
      } else if (route.kind === "provider") {
        this.serveProvider(route, request, response, headers, isExposed);
      } else if (route.kind === "unknown") {
        throw this.unknownPath();
      } else if (route.target === "/health") {
        send(response, plainReply(200, '{"status":"ok"}'), headers);
      } else {
        // Beyond loopback, the page must load in order to ask for the token.
        if (!isPage || !isExposed) this.guard.authorize(request, isExposed);
        this.serveControl(route, request, response, headers);
      }
    } catch (error) {
      this.refuse(route, response, error, headers);
    }
  }

  private isOurs({ kind, provider }: Route): boolean {
    if (kind !== "provider") return kind === "control";
    return (
      this.services.profiles.has(provider) ||
      this.services.cassettes?.store.providers().has(provider) === true
    );
  }

  private unknownPath(): Refusal {
    const prefixes = [...this.services.profiles.keys()].map((name) => `/${name}`).join(", ");
    return new Refusal(
      404,
      `This is tokentape. Paths begin with ${prefixes}; the inspector is at /${CONTROL_PREFIX}/.`,
    );
  }

  private serveProvider(
    route: Route,
    request: IncomingMessage,
    response: ServerResponse,
    headers: HeaderMap,
    isExposed: boolean,
  ): void {
    const { services } = this;
    const { provider, target } = route;
    const scope: Scope = services.scopes.named(route.scope);
    const authorizeLive = (): void => this.guard.authorize(request, isExposed);
    const serve = (body: Buffer | Refusal): void => {
      if (request.socket.destroyed) return;
      const refusal = body instanceof Refusal ? body : undefined;
      const bytes = body instanceof Refusal ? NO_BODY : body;
      // A throw from a queued job would end the process.
      try {
        const content = services.contents.contentOf({
          provider,
          method: `${request.method}`,
          target,
          contentType: request.headers["content-type"],
          bytes,
        });
        const call = new Call(content, request.headers, scope.profile(provider), route.isBare);
        const sink = new HttpSink(response);
        const arrival = { call, scope, response, sink, headers, authorizeLive, refusal };
        void new Exchange(arrival, services).run();
      } catch (error) {
        this.refuse(route, response, error, headers);
      }
    };
    readBody(request, (body) => this.queue.add(() => serve(body)));
  }

  private serveControl(
    route: Route,
    request: IncomingMessage,
    response: ServerResponse,
    headers: HeaderMap,
  ): void {
    this.control ??= this.loadControl();
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    this.control
      .then((control) => control(route, request, response))
      .catch((error: unknown) => this.refuse(route, response, error, headers));
  }

  private refuse(
    { provider, target }: Route,
    response: ServerResponse,
    error: unknown,
    headers: HeaderMap,
  ): void {
    const refusal =
      error instanceof Refusal ? error : new Refusal(500, `tokentape failed: ${messageOf(error)}`);
    const request = { provider, method: `${response.req.method}`, path: target.split("?")[0] as string };
    const { style } = operationOf(request, this.services.scopes.root.profile(provider));
    const reply = errorReply(
      style,
      refusal.status,
      this.services.redactor.text(refusal.message),
      refusal.details,
    );
    send(response, reply, { ...headers, "x-tokentape-source": "generated" });
  }
}
