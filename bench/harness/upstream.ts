import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

/** Runs `work` with the URL of a made-up provider on loopback. */
export async function withUpstream<Result>(
  provider: RequestListener,
  work: (url: string) => Promise<Result>,
): Promise<Result> {
  const server = createServer(provider).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
