import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { aimockWith } from "../harness/peers.js";
import { figure, inMegabytes, percentile, row, table, verdict } from "../harness/report.js";
import { type Contender, tokentape, withServer } from "../harness/servers.js";
import { Driver } from "../harness/throughput.js";
import { requestBytes, sendOnce, Wire } from "../harness/wire.js";
import { newFolder, piecesOf, requestOf, stubOf, writeCassettes } from "../harness/workload.js";

const LONG = { count: 1, events: 32_000 };
const SHORT = { count: 2, events: 0 };

export async function stalled(): Promise<void> {
  table(
    "50 stalled readers of 32,000-event streams",
    "Source",
    "Peak memory",
    "Slowest other request",
    "Target",
  );
  const rules = [{ reply: { chunks: piecesOf(LONG, 0) }, when: { stream: true } }];
  const cases: [string, Contender][] = [
    ["tokentape, a cassette", tokentape(writeCassettes(LONG))],
    ["tokentape, a rule", tokentape(newFolder(), { rules })],
    ["aimock", aimockWith([stubOf(LONG, 0), stubOf(SHORT, 1)])],
  ];
  for (const [name, contender] of cases) {
    await withServer(contender, async ({ port, prefix, usage }) => {
      const other = requestBytes(prefix, requestOf(SHORT, 1));
      await sendOnce(port, other);
      const wires = Array.from({ length: 50 }, () => new Wire(port));
      for (const wire of wires)
        wire
          .open()
          .pause()
          .write(requestBytes(prefix, requestOf(LONG, 0)));
      const times = [];
      for (let count = 0; count < 40; count++) {
        await sleep(50);
        const startedAt = performance.now();
        assert.equal((await sendOnce(port, other)).status, 200);
        times.push(performance.now() - startedAt);
      }
      const { peakRss } = await usage();
      for (const wire of wires) wire.close();
      const target = contender.name === "aimock" ? "" : verdict("150 MB", peakRss < 150 * 2 ** 20);
      row(name, inMegabytes(peakRss), `${figure(percentile(times, 1))} ms`, target);
    });
  }
}

export async function disconnects(): Promise<void> {
  table("After 1,000 disconnects in mid-stream", "Timers", "CPU in the next 2 s", "Target");
  const workload = { count: 1, events: 2000, gapMs: 20 };
  await withServer(tokentape(writeCassettes(workload), { speed: 1 }), async ({ port, prefix, usage }) => {
    // A cassette, a generated answer, and an endless stall with heartbeats.
    const kinds = [
      requestBytes(prefix, requestOf(workload, 0)),
      requestBytes(prefix, requestOf(workload, 1)),
      requestBytes(prefix, requestOf(workload, 0), {
        "x-tokentape-fault": '{"type":"stall","after":1,"heartbeats":true}',
      }),
    ];
    const leave = async (_: unknown, index: number): Promise<void> => {
      const wire = new Wire(port);
      wire.onPiece = () => wire.close();
      assert.equal((await wire.send(kinds[index % kinds.length] as Buffer)).isWhole, false);
    };
    await Promise.all(Array.from({ length: 1000 }, leave));
    await sleep(500);
    const before = await usage();
    await sleep(2000);
    const cpuMs = (await usage()).cpuMs - before.cpuMs;
    row(
      String(before.timers),
      `${figure(cpuMs)} ms`,
      verdict("none, and under 1%", before.timers === 0 && cpuMs < 20),
    );
  });
}

export async function flat(): Promise<void> {
  table(
    "Memory over 200,000 varied requests in 10,000 scopes",
    "Requests",
    "Heap and buffers, collected",
    "Resident",
    "Target",
  );
  const taped = { count: 100, events: 20 };
  const config = {
    scopeIdleMs: 1000,
    rateLimit: { requests: 1e9 },
    rules: [{ faults: ["truncate"], chance: 0.1 }],
  };
  await withServer(tokentape(writeCassettes(taped), config), async (server) => {
    const request = (turn: number): Buffer => {
      const body =
        turn % 4 ? requestOf({ count: 1, events: turn % 2 }, turn) : requestOf(taped, turn % taped.count);
      return requestBytes(`/s/scope-${Math.floor(turn / 20)}${server.prefix}`, body);
    };
    const driver = new Driver(server, { request, check: ({ status }) => assert.equal(status, 200) });
    const sizes: number[] = [];
    for (let step = 1; step <= 5; step++) {
      await driver.drive(120_000, 40_000);
      const { heapUsed, external, rss } = (await server.usage(true)).memory as NodeJS.MemoryUsage;
      const size = heapUsed + external;
      const target = step === 5 ? verdict("within 20% of the first", size < (sizes[0] as number) * 1.2) : "";
      sizes.push(size);
      row(figure(step * 40_000), inMegabytes(size), inMegabytes(rss), target);
    }
  });
}
