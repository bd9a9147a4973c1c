import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { SWITCHING_PROTOCOLS } from "../../core/socket.js";
import { codeOf, messageOf, Refusal } from "../../support/errors.js";
import { connectTo, requestTo } from "../../support/outer-proxy.js";

export const ESTABLISHED = "HTTP/1.1 200 Connection Established\r\n\r\n";

function unreachable({ host }: URL, error: unknown): Refusal {
  return new Refusal(502, `tokentape cannot reach ${host}: ${messageOf(error) || codeOf(error)}`);
}

/** An error destroys both sockets, which is all that either end can be told. */
function join(one: Socket, other: Socket): Promise<unknown> {
  return Promise.allSettled([pipeline(one, other), pipeline(other, one)]);
}

/** Takes traffic to hosts that are not ours, unread, by way of the machine's own proxy if it has one. */
export class Passage {
  constructor(private readonly outer: NodeJS.ProcessEnv) {}

  /** Joins a client that has sent CONNECT to its host. Rejects if the host cannot be reached. */
  async tunnel(client: Socket, url: URL): Promise<void> {
    const abandoned = new AbortController();
    client.once("close", () => abandoned.abort());
    const far = await connectTo(url, this.outer, abandoned.signal).catch((error: unknown) => {
      throw unreachable(url, error);
    });
    client.write(ESTABLISHED);
    await join(client, far);
  }

  /** Passes on a plain HTTP request. Rejects if no response comes. */
  async forward(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void> {
    const { method, headers } = request;
    const outgoing = requestTo(url, { method, headers }, this.outer);
    response.once("close", () => outgoing.destroy());
    request.pipe(outgoing.on("error", () => {}));
    outgoing.once("upgrade", ({ rawHeaders }, far, head) => {
      response.writeHead(SWITCHING_PROTOCOLS, rawHeaders).flushHeaders();
      far.unshift(head);
      void join(request.socket, far);
    });
    const [answer] = (await once(outgoing, "response").catch((error: unknown) => {
      throw unreachable(url, error);
    })) as [IncomingMessage];
    response.writeHead(answer.statusCode as number, answer.rawHeaders);
    await pipeline(answer, response).catch(() => {});
  }
}
