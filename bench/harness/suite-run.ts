import assert from "node:assert/strict";
import { once } from "node:events";
import type { RequestListener } from "node:http";
import { type Place, type Suite, turnsOf } from "./agent.js";
import { type Contender, type Running, recorder, start } from "./servers.js";
import { answerText } from "./throughput.js";
import { withUpstream } from "./upstream.js";
import { requestBytes, textOf, Wire } from "./wire.js";
import { headersOf, newFolder, type Stub } from "./workload.js";

const RECORDING_CLIENTS = 8;

async function ask(wire: Wire, prefix: string, stub: Stub, headers?: object): Promise<void> {
  const received = await wire.send(requestBytes(prefix, stub.body, headers));
  const expected = stub.text + (stub.toolCalls[0]?.arguments ?? "");
  assert.equal(answerText(textOf(received)).text, expected);
}

/** Sends each request once, one after another, and checks every answer whole. */
export async function runSuite({ port, prefix }: Running, stubs: Iterable<Stub>): Promise<void> {
  const wire = new Wire(port);
  for (const stub of stubs) await ask(wire, prefix, stub);
  wire.close();
}

/** Records a suite with `tokentape record`, and gives the cassette folder. */
export function recordSuite(
  suite: Suite,
  place: Place,
  runBy = (ours: Contender): Contender => ours,
): Promise<string> {
  const asked: Stub[] = [];
  const provider: RequestListener = async (request, response) => {
    await once(request.resume(), "end");
    const stub = asked[Number(request.headers["x-client"])] as Stub;
    response.writeHead(200, headersOf(stub)).end(stub.frames().join(""));
  };
  return withUpstream(provider, async (url) => {
    const folder = newFolder();
    const server = await start(runBy(recorder(folder, url)));
    const record = async (_: unknown, client: number): Promise<void> => {
      const wire = new Wire(server.port);
      for (let number = client; number < suite.conversations; number += RECORDING_CLIENTS) {
        for (const stub of turnsOf(suite, number, place)) {
          asked[client] = stub;
          await ask(wire, server.prefix, stub, { "x-client": client });
        }
      }
      wire.close();
    };
    await Promise.all(Array.from({ length: RECORDING_CLIENTS }, record));
    assert.equal(await server.stop("SIGTERM"), 0);
    return folder;
  });
}
