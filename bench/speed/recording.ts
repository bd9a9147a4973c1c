import assert from "node:assert/strict";
import { once } from "node:events";
import type { RequestListener } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { CassetteStore } from "../../src/cassettes/store.js";
import type { Turn } from "../../src/cassettes/turn.js";
import { turnsOf } from "../harness/agent.js";
import { figure, inMs, median, percentile, row, table, verdict } from "../harness/report.js";
import { recorder, start } from "../harness/servers.js";
import { withUpstream } from "../harness/upstream.js";
import { requestBytes, sendOnce } from "../harness/wire.js";
import { newFolder, profiles } from "../harness/workload.js";

const STREAMS = 100;
const GAP_MS = 30;
const START_GAP_MS = 10;

/** Each event says when it was written. The streams end one by one, so takes are stored while others run. */
const provider: RequestListener = async (request, response) => {
  await once(request.resume(), "end");
  const events = 100 + Number(request.headers["x-stream"]);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (let left = events; left > 0; left--) {
    const choices = [{ index: 0, delta: { content: "word " }, finish_reason: left === 1 ? "stop" : null }];
    response.write(`data: ${JSON.stringify({ writtenAt: performance.now(), choices })}\n\n`);
    await sleep(GAP_MS);
  }
  response.end("data: [DONE]\n\n");
};

/** How much later than the most punctual event of its take each event was recorded. */
function errorsIn(turn: Turn): number[] {
  const events = turn.takes()[0]?.frames.slice(0, -1) ?? [];
  const offsets = events.map(
    ([at, text]) => at - JSON.parse((text as string).slice("data: ".length)).writtenAt,
  );
  const least = Math.min(...offsets);
  return offsets.map((offset) => offset - least);
}

export async function recording(): Promise<void> {
  table(
    `${STREAMS} streams recorded at once: the error in their stored times`,
    "Prompts",
    "Median",
    "p99",
    "Worst",
    "Target",
  );
  for (const resultBytes of [5000, 500_000]) {
    const folder = newFolder();
    const requests = Array.from({ length: STREAMS }, (_, number) => {
      const [, second] = turnsOf({ conversations: STREAMS, turns: 2, events: 20, resultBytes }, number, {});
      return requestBytes("/openai", second?.body ?? {}, { "x-stream": number });
    });
    await withUpstream(provider, async (url) => {
      const server = await start(recorder(folder, url));
      const record = async (request: Buffer, number: number): Promise<void> => {
        await sleep(number * START_GAP_MS);
        assert((await sendOnce(server.port, request)).isWhole);
      };
      await Promise.all(requests.map(record));
      assert.equal(await server.stop("SIGTERM"), 0);
    });
    const store = new CassetteStore(folder, profiles);
    const turns = await store.turns();
    store.close();
    assert.equal(turns.length, STREAMS);
    const errors = turns.flatMap(errorsIn);
    const p99 = percentile(errors, 0.99);
    row(
      `${figure(resultBytes / 1000)} KB`,
      ...[median(errors), p99, percentile(errors, 1)].map(inMs),
      verdict("20 ms at p99", p99 <= 20),
    );
  }
}
