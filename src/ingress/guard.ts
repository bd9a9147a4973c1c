import type { IncomingHttpHeaders } from "node:http";
import type { HeaderMap } from "../core/reply.js";
import { apiKeyOf } from "../sources/call.js";
import { Refusal } from "../support/errors.js";
import { isLoopback } from "../support/host-names.js";
import { sha256 } from "../support/sha256.js";

/** Decides who may do what. Replay is open to any program; the log, the rules and the recorder's key are not. */
export class Guard {
  private readonly origins: readonly string[];

  constructor(
    private readonly token: string | undefined,
    allowOrigins: readonly string[],
  ) {
    this.origins = allowOrigins.map((origin) => new URL(origin).origin);
  }

  /** Refuses a request that a page from a non-local origin made. Returns the CORS headers for any other. */
  admitPage(headers: IncomingHttpHeaders): HeaderMap {
    const { origin, referer } = headers;
    // A plain GET, as from an image, has no Origin.
    const page = origin ?? referer ?? (headers["sec-fetch-site"] === "cross-site" ? "unknown" : undefined);
    if (page === undefined) return {};
    if (!this.isLocalPage(page)) {
      if (this.hasToken(headers)) return {};
      throw new Refusal(
        403,
        "tokentape answers only pages served from localhost, or from an origin in allowOrigins.",
      );
    }
    return origin
      ? { "access-control-allow-origin": origin, "access-control-expose-headers": "*", vary: "origin" }
      : {};
  }

  /** Refuses a caller who may not use the control API, or cause a live call. */
  authorize(headers: IncomingHttpHeaders, isExposed: boolean): void {
    if (this.hasToken(headers)) return;
    if (isExposed) {
      const advice = this.token
        ? "send TOKENTAPE_TOKEN"
        : "start tokentape with TOKENTAPE_TOKEN set, and send it";
      throw new Refusal(
        401,
        `Beyond loopback this needs a token: ${advice} as x-tokentape-token, or as the API key.`,
      );
    }
    // A name that an attacker's DNS points at 127.0.0.1 makes their page our own origin.
    const host = headers.host?.replace(/:\d*$/, "") ?? "localhost";
    if (!isLoopback(host)) {
      throw new Refusal(403, "tokentape does this only for a Host of localhost or a loopback address.");
    }
  }

  /** Refuses a caller who may not use the proxy. It leads to other hosts, so even replay needs the token. */
  authorizeProxy(headers: IncomingHttpHeaders, password: string | undefined, isExposed: boolean): void {
    this.admitPage(headers);
    if (!isExposed || this.hasToken({ "x-tokentape-token": password ?? headers["x-tokentape-token"] }))
      return;
    const message = "Beyond loopback the proxy needs TOKENTAPE_TOKEN, as the password in the proxy's URL.";
    throw new Refusal(407, message, { headers: { "proxy-authenticate": 'Basic realm="tokentape"' } });
  }

  private isLocalPage(page: string): boolean {
    if (!URL.canParse(page)) return false;
    const { hostname, origin } = new URL(page);
    return isLoopback(hostname) || (origin !== "null" && this.origins.includes(origin));
  }

  private hasToken(headers: IncomingHttpHeaders): boolean {
    const { token } = this;
    if (!token) return false;
    // Comparing digests, the time taken tells nothing of the token.
    return [headers["x-tokentape-token"], apiKeyOf(headers)].some(
      (given) => typeof given === "string" && sha256(given) === sha256(token),
    );
  }
}

export function preflightHeaders(headers: IncomingHttpHeaders): HeaderMap {
  return {
    "access-control-allow-methods": headers["access-control-request-method"] ?? "",
    "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
    "access-control-max-age": "600",
  };
}
