import type { JsonObject } from "../../src/support/json.js";
import { aimockWith, floorWith, talkbackWith, wiremockWith } from "../harness/peers.js";
import { figure, inMs, row, table, verdict } from "../harness/report.js";
import { baseline, type Contender, tokentape, withServer } from "../harness/servers.js";
import { checkAnswers, describeRate, type Entrant, type Rate, race } from "../harness/throughput.js";
import { requestBytes, sendOnce } from "../harness/wire.js";
import {
  cassetteFor,
  fileFor,
  requestOf,
  stubsIn,
  type Workload,
  writeCassettes,
  writeFiles,
} from "../harness/workload.js";

const CASES: [name: string, Workload][] = [
  ["JSON", { count: 10, events: 0 }],
  ["200 events", { count: 10, events: 200 }],
  ["A 100 KB request", { count: 10, events: 0, promptBytes: 100_000 }],
];
/** A difference of less than this between two rates is noise. */
const NOISE = 0.1;

const scattered =
  ({ count }: Workload) =>
  (turn: number): number =>
    (turn * 7919) % count;

function cycling(contender: Contender, workload: Workload): Entrant {
  const indexOf = scattered(workload);
  const requests = stubsIn(workload).map(({ body }) => requestBytes(contender.prefix, body));
  const request = (turn: number): Buffer => requests[indexOf(turn)] as Buffer;
  return { contender, traffic: { request, check: checkAnswers(workload, indexOf) } };
}

export async function repeated(): Promise<void> {
  table(
    "A warm server, the same ten requests again and again: requests a second (server CPU a request)",
    ...[
      "Work",
      "tokentape",
      "baseline",
      "aimock",
      "talkback",
      "WireMock",
      "node:http",
      "× the fastest peer",
      "Target",
    ],
  );
  for (const [name, workload] of CASES) {
    const stubs = stubsIn(workload);
    const ours = tokentape(writeCassettes(workload), { strict: true });
    const peers = [aimockWith(stubs), talkbackWith(stubs), wiremockWith(stubs)];
    const contenders = [ours, baseline(workload, { strict: true }), ...peers, floorWith(stubs, "prepared")];
    const rates = await race(contenders.map((contender) => contender && cycling(contender, workload)));
    const [own = 0, before = 0, ...others] = rates.map((rate) => rate?.perSecond ?? 0);
    row(
      name,
      ...rates.map(describeRate),
      figure(own / Math.max(...others.slice(0, peers.length))),
      before ? verdict("as the baseline", own >= before * (1 - NOISE)) : "",
    );
  }
}

function inFolder(body: JsonObject, folder: string): JsonObject {
  const [, question] = body.messages as { content: string }[];
  return {
    ...body,
    messages: [{ role: "user", content: `Working directory: ${folder}\n${question?.content}` }],
  };
}

export async function lookup(): Promise<void> {
  table(
    "Cassettes that each hold a working folder, no request sent twice",
    ...["Cassettes", "Spawn to first answer", "Requests a second (server CPU a request)", "Target"],
  );
  const counts = [10, 10_000];
  const entrants = counts.map((count): Entrant => {
    const workload = { count, events: 0 };
    const folder = writeFiles(stubsIn(workload), (stub) => {
      const { request, takes } = cassetteFor({ ...stub, body: inFolder(stub.body, "/srv/shop") });
      const recordedIn = { working: ["/srv/shop"] };
      return fileFor({ recordedIn, request, takes });
    });
    const contender = tokentape(folder, { strict: true });
    const indexOf = scattered(workload);
    const request = (turn: number): Buffer =>
      requestBytes(contender.prefix, inFolder(requestOf(workload, indexOf(turn)), `/srv/ci/${turn}`));
    // A cassette is kept ready once it has been played twice.
    return {
      contender,
      traffic: { warmUpTurns: count * 2, request, check: checkAnswers(workload, indexOf) },
    };
  });
  const rates = (await race(entrants)) as [Rate, Rate];
  const growth = rates[1].cpuMicroseconds / rates[0].cpuMicroseconds;
  for (const [index, { contender, traffic }] of entrants.entries()) {
    const first = await withServer(contender, async ({ port, spawnedAt }) => {
      traffic.check(await sendOnce(port, traffic.request(0)), 0);
      return performance.now() - spawnedAt;
    });
    const target = index > 0 ? `${figure(growth)}× the CPU (${verdict("under 1.5×", growth < 1.5)})` : "";
    row(figure(counts[index] as number), inMs(first), describeRate(rates[index]), target);
  }
}
