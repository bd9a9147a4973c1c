import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { flatten, latenesses } from "../harness/paced.js";
import { inMs, median, percentile, row, table, verdict } from "../harness/report.js";
import { aimock, type Contender, tokentape, withServer } from "../harness/servers.js";
import { requestBytes, sendOnce, textOf, Wire } from "../harness/wire.js";
import {
  cassetteFor,
  newFolder,
  requestOf,
  writeAimockFixtures,
  writeCassettes,
} from "../harness/workload.js";

const PACED = { count: 1, events: 200, gapMs: 20 };

export async function paced(): Promise<void> {
  table(
    "1,000 streams of 200 events, 20 ms apart: lateness",
    "Server",
    "Median",
    "p99",
    "Drift, first to last event",
    "Target",
  );
  const measure = (contender: Contender) =>
    withServer(contender, async (server) => {
      await latenesses(server, PACED, 100);
      const runs = [];
      for (let run = 0; run < 3; run++) {
        const streams = await latenesses(server, PACED, 1000);
        const all = flatten(streams);
        const drift = median(streams.map((late) => (late.at(-1) as number) - (late[0] as number)));
        runs.push({ median: median(all), p99: percentile(all, 0.99), drift });
      }
      return runs.sort((one, other) => one.p99 - other.p99)[1] as (typeof runs)[number];
    });
  const ours = await measure(tokentape(writeCassettes(PACED), { speed: 1 }));
  const theirs = await measure(aimock(writeAimockFixtures(PACED)));
  const target = verdict(
    "a twentieth, and no drift",
    ours.p99 <= theirs.p99 / 20 && Math.abs(ours.drift) < 2,
  );
  row("tokentape", ...Object.values(ours).map(inMs), target);
  row("aimock", ...Object.values(theirs).map(inMs), "");
}

export async function misses(): Promise<void> {
  table(
    "50 paced streams while misses are explained",
    "Miss",
    "Time to explain",
    "p99 lateness",
    "Worst",
    "Target",
  );
  const cassettes = writeCassettes({ count: 10_000, events: 0 });
  const large = { count: 1, events: 0, promptBytes: 1_000_000 };
  for (const workload of [PACED, large]) cpSync(writeCassettes(workload), cassettes, { recursive: true });
  const cases = [
    ["none", undefined],
    ["among 10,000 cassettes, none read yet", requestOf({ count: 1, events: 0 }, 77_777)],
    ["on a 1 MB prompt, among the same", requestOf(large, 77_777)],
  ] as const;
  for (const [name, body] of cases) {
    await withServer(tokentape(cassettes, { speed: 1, strict: true }), async (server) => {
      await latenesses(server, PACED, 2);
      const request = body && requestBytes(server.prefix, body);
      const streams = latenesses(server, PACED, 50);
      await sleep(1000);
      const times = [];
      for (let count = 0; request && count < 10; count++) {
        const startedAt = performance.now();
        assert.match(
          textOf(await sendOnce(server.port, request)),
          /The nearest is .*differs in messages\[1\]/,
        );
        times.push(performance.now() - startedAt);
      }
      const all = flatten(await streams);
      const [p99, worst] = [percentile(all, 0.99), percentile(all, 1)];
      const explained = body && `${inMs(times[0] as number)} first, then ${inMs(median(times))}`;
      row(name, explained, inMs(p99), inMs(worst), body && verdict("p99 under one gap", p99 < PACED.gapMs));
    });
  }
}

export async function recording(): Promise<void> {
  table(
    "Recording: from the upstream's write to the client's read, for each event",
    "Path",
    "Median",
    "p99",
    "Added",
    "Target",
  );
  const workload = { count: 1, events: 200 };
  let sentAt: number[] = [];
  const upstream = createServer(async (request, response) => {
    await once(request.resume(), "end");
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [, text] of cassetteFor(workload, 0).takes[0]?.frames ?? []) {
      await sleep(5);
      sentAt.push(performance.now());
      response.write(text as string);
    }
    response.end();
  }).listen(0, "127.0.0.1");
  await once(upstream, "listening");
  const { port } = upstream.address() as AddressInfo;
  const measure = async (server: { port: number; prefix: string }): Promise<number[]> => {
    const delays: number[] = [];
    for (let index = 0; index < 5; index++) {
      const wire = new Wire(server.port);
      sentAt = [];
      let seen = 0;
      wire.onPiece = (piece) => {
        const count = piece.toString().split("\n\n").length - 1;
        for (const at of sentAt.slice(seen, seen + count)) delays.push(performance.now() - at);
        seen += count;
      };
      await wire.send(requestBytes(server.prefix, requestOf(workload, index)));
      wire.close();
      assert.equal(seen, workload.events);
    }
    return delays;
  };
  const url = `http://127.0.0.1:${port}`;
  const direct = await measure({ port, prefix: "" });
  row("direct", inMs(median(direct)), inMs(percentile(direct, 0.99)), "", "");
  for (const contender of [
    tokentape(newFolder(), {}, ["record", "openai", "--upstream", url]),
    aimock(newFolder(), "--record", "--provider-openai", url),
  ]) {
    const delays = await withServer(contender, measure);
    const added = median(delays) - median(direct);
    const target = contender.name === "tokentape" ? verdict("2 ms", added <= 2) : "";
    row(contender.name, inMs(median(delays)), inMs(percentile(delays, 0.99)), inMs(added), target);
  }
  upstream.close();
}
