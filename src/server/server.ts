import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, TapeError } from "../core/errors.js";
import type { Services } from "../exchange/services.js";
import { Guard, isLoopback } from "../ingress/guard.js";
import { Router } from "../ingress/router.js";
import { assemble } from "./assemble.js";
import { DEFAULT_PORT, type ServerOptions } from "./options.js";

export type Handler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

export interface TapeServer {
  readonly url: string;
  readonly services: Services;
  /** What callers must send to cause a live call: set only when bound beyond loopback. */
  readonly requiredToken: string | undefined;
  /** Serves the same scopes from another listener. */
  readonly handler: Handler;
  /** Ends open responses, and finishes pending writes. Rejects if any write has failed. */
  close(): Promise<void>;
}

const BACKLOG = 4096;

async function listen(server: Server, host: string, port: number): Promise<AddressInfo> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
    return server.address() as AddressInfo;
  } catch (error) {
    const cause =
      codeOf(error) === "EADDRINUSE" ? "the port is in use; choose another with --port" : messageOf(error);
    throw new TapeError(`cannot listen on ${host}:${port}: ${cause}`);
  }
}

function urlOf({ address, port }: AddressInfo): string {
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "127.0.0.1" }[address] ?? address;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}

export async function startServer(options: ServerOptions): Promise<TapeServer> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, allowOrigins = [] } = options;
  const token = options.environment.TOKENTAPE_TOKEN || undefined;
  const services = await assemble(options);
  const router = new Router(services, new Guard(token, allowOrigins), async () =>
    (await import("../control/app.js")).createControl(services),
  );
  let isExposed = true;
  // We never close an idle connection: a client may be reusing it just then, and it would cost a timer a request.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    router.handle(request, response, isExposed),
  );

  let closing: Promise<void> | undefined;
  const shutDown = async (): Promise<void> => {
    const { scopes, recorder, cassettes } = services;
    const closed = new Promise((resolve) => server.close(resolve));
    scopes.close(scopes.root);
    server.closeAllConnections();
    await Promise.all([closed, recorder?.close()]);
    cassettes?.store.close();
    const failures = recorder?.failures ?? [];
    if (failures.length > 0)
      throw new TapeError(`${failures.length} of the takes could not be written: ${failures[0]}`);
  };
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };

  try {
    const address = await listen(server, host, port);
    isExposed = !isLoopback(address.address);
    if (isExposed && services.recorder && !token) {
      options.notify("TOKENTAPE_TOKEN is not set, and beyond loopback no request is forwarded without it");
    }
    // We cannot know what a user's own app is bound to, only where each request came in.
    const handler: Handler = (request, response, next) =>
      router.handle(request, response, !isLoopback(request.socket.localAddress ?? "localhost"), next);
    return { url: urlOf(address), services, requiredToken: isExposed ? token : undefined, handler, close };
  } catch (error) {
    await close();
    throw error;
  }
}
