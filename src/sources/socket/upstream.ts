import type { IncomingMessage } from "node:http";
import { isIP, type Socket } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { WebSocket } from "ws";
import { PROTOCOL_HEADER, type SocketClient } from "../../core/socket.js";
import { codeOf, messageOf, Refusal } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { connectTo } from "../../support/outer-proxy.js";
import { apiKeyOf } from "../call.js";
import type { Outbound } from "../live/outbound.js";

/** What a subprotocol's name may hold. */
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** A provider's answer to the handshake. `socket` is paused, and unset if it was turned down. */
export interface Handshake {
  readonly response: IncomingMessage;
  readonly socket?: WebSocket;
  /** The subprotocol that it chose, unless that holds the key. */
  readonly protocol?: string | undefined;
}

/** The key that is to be sent goes where the client put its own. */
function withKeyInPlace(
  outbound: Outbound,
  { protocols, keyPlace }: SocketClient,
): Pick<Outbound, "path" | "headers"> & { protocols: readonly string[] } {
  const name = keyPlace && "parameter" in keyPlace ? "api-key" : "authorization";
  const { [name]: value, ...headers } = outbound.headers;
  const key = apiKeyOf({ [name]: value });
  const { path } = outbound;
  if (key && keyPlace && "parameter" in keyPlace) {
    const parameter = new URLSearchParams({ [keyPlace.parameter]: key });
    return { path: `${path}${path.includes("?") ? "&" : "?"}${parameter}`, headers, protocols };
  }
  if (key && keyPlace && "prefix" in keyPlace && TOKEN.test(key))
    return { path, headers, protocols: protocols.toSpliced(keyPlace.protocolAt, 0, keyPlace.prefix + key) };
  return { ...outbound, protocols };
}

async function connection(url: URL, environment: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Socket> {
  const socket = await connectTo(url, environment, signal);
  if (url.protocol !== "https:") return socket;
  const host = urlToHttpOptions(url).hostname as string;
  return connectSecurely({ socket, host, servername: isIP(host) ? undefined : host });
}

/** Opens a WebSocket to the provider. `signal` gives up a handshake that has not been answered. */
export async function shakeHands(
  outbound: Outbound,
  client: SocketClient,
  environment: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Handshake> {
  const url = new URL(outbound.origin);
  const { path, headers, protocols } = withKeyInPlace(outbound, client);
  const opening = new AbortController();
  const giveUp = (): void => opening.abort();
  signal.addEventListener("abort", giveUp);
  try {
    const connected = await connection(url, environment, opening.signal);
    opening.signal.addEventListener("abort", () => connected.destroy());
    return await new Promise((resolve, reject) => {
      // The URL names no provider's host, so that intercept() in this process leaves it alone.
      const socket = new WebSocket(`ws://localhost${path}`, {
        createConnection: () => connected,
        headers: {
          ...(headers as Record<string, string>),
          ...(protocols.length > 0 && { [PROTOCOL_HEADER]: protocols.join(", ") }),
          host: url.host,
        },
        perMessageDeflate: false,
        maxPayload: LIMITS.eventBytes,
      });
      socket
        .on("error", reject)
        .on("unexpected-response", (_request, response) => resolve({ response }))
        .on("upgrade", (response) => {
          // Whether the choice will do, or the lack of one, is for the client to say, and not for the library.
          const protocol = response.headers[PROTOCOL_HEADER];
          delete response.headers[PROTOCOL_HEADER];
          socket.once("open", () => {
            socket.pause();
            resolve({
              response,
              socket,
              protocol: protocol && client.protocols.includes(protocol) ? protocol : undefined,
            });
          });
        });
    });
  } catch (error) {
    opening.abort();
    throw new Refusal(
      502,
      `tokentape cannot open a WebSocket to ${url.origin}: ${messageOf(error) || codeOf(error)}`,
    );
  } finally {
    signal.removeEventListener("abort", giveUp);
  }
}
