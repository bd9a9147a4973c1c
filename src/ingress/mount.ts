import type { IncomingMessage, ServerResponse } from "node:http";
import { isLoopback } from "../support/host-names.js";
import { HttpSink } from "./http-sink.js";
import type { Router } from "./router.js";

/** `next` is given by an app that has mounted it, and gets the paths that are not ours. */
export type MountHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

/** Serves from a listener that is not ours. */
export function handlerFor(router: Router): MountHandler {
  return (request: IncomingMessage & { baseUrl?: string }, response, next) => {
    const { url = "", headers, socket, baseUrl = "" } = request;
    if (next && !router.isOurs(url)) {
      next();
      return;
    }
    router.handle({
      request,
      response,
      sink: new HttpSink(response),
      // We cannot know what a user's own app is bound to, only where each request came in.
      isExposed: !isLoopback(socket.localAddress ?? "localhost"),
      mountedAt: `${"encrypted" in socket ? "https" : "http"}://${headers.host}${baseUrl}`,
    });
  };
}
