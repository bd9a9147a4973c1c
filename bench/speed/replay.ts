import { figure, row, table, verdict } from "../harness/report.js";
import { aimock, type Contender, floor, talkback, tokentape, withServer } from "../harness/servers.js";
import { checkAnswers, Driver, type Entrant, type Rate, race } from "../harness/throughput.js";
import { requestBytes } from "../harness/wire.js";
import {
  requestOf,
  type Workload,
  writeAimockFixtures,
  writeCassettes,
  writeTalkbackTapes,
} from "../harness/workload.js";

export function describeRate({ perSecond, cpuMicroseconds }: Rate): string {
  return `${figure(perSecond)} (${figure(cpuMicroseconds)} µs)`;
}

/** Goes through all of a workload's requests, in a scattered order. */
export function cycling(contender: Contender, workload: Workload, headers = ""): Entrant {
  const indexOf = (turn: number): number => (turn * 7919) % workload.count;
  const requests = Array.from({ length: workload.count }, (_, index) =>
    requestBytes(contender.prefix, requestOf(workload, index), headers),
  );
  const request = (turn: number): Buffer => requests[indexOf(turn)] as Buffer;
  return {
    contender,
    traffic: { distinct: workload.count, request, check: checkAnswers(workload, indexOf) },
  };
}

/** Each request carries a field that is new every time, so no server can know it by its bytes. */
export function neverRepeating(contender: Contender, workload: Workload): Entrant {
  const { traffic } = cycling(contender, workload);
  const request = (turn: number): Buffer => {
    const body = { ...requestOf(workload, (turn * 7919) % workload.count), user: `user ${turn}` };
    return requestBytes(contender.prefix, body);
  };
  return { contender, traffic: { ...traffic, request } };
}

const CASES: [name: string, Workload, timesAimock: number, timesTalkback?: number][] = [
  ["JSON, one request repeated", { count: 1, events: 0 }, 2.5],
  ["JSON, 10 cassettes", { count: 10, events: 0 }, 2.5],
  ["20 events", { count: 10, events: 20 }, 3],
  ["200 events", { count: 10, events: 200 }, 10],
  ["2,000 events", { count: 10, events: 2000 }, 40],
  ["A 100 KB request", { count: 10, events: 0, promptBytes: 100_000 }, 2],
  ["200 cassettes", { count: 200, events: 0 }, 2.5, 2],
  ["10,000 cassettes", { count: 10_000, events: 0 }, 8],
];

export async function replay(): Promise<void> {
  const columns = ["tokentape", "aimock", "talkback", "node:http", "× aimock", "× talkback", "Target"];
  table("Replay at speed max: requests a second (server CPU a request)", "Work", ...columns);
  for (const [name, workload, timesAimock, timesTalkback] of CASES) {
    const cassettes = writeCassettes(workload);
    const contenders = [
      tokentape(cassettes, { strict: true }),
      aimock(writeAimockFixtures(workload)),
      talkback(writeTalkbackTapes(workload)),
      floor(cassettes),
    ];
    const rates = (await race(contenders.map((contender) => cycling(contender, workload)))) as [
      Rate,
      Rate,
      Rate,
      Rate,
    ];
    const [overAimock, overTalkback] = [rates[1], rates[2]].map(
      (rate) => rates[0].perSecond / rate.perSecond,
    ) as [number, number];
    const target = timesTalkback
      ? verdict(`${timesTalkback}× talkback`, overTalkback >= timesTalkback)
      : verdict(`${timesAimock}× aimock`, overAimock >= timesAimock);
    row(name, ...rates.map(describeRate), figure(overAimock), figure(overTalkback), target);
  }
}

export async function scaling(): Promise<void> {
  table(
    "tokentape against itself: requests a second (server CPU a request)",
    "10 cassettes",
    "10,000 cassettes",
    "Share",
    "Target",
  );
  const entrants = [10, 10_000].map((count) => {
    const workload = { count, events: 0 };
    return cycling(tokentape(writeCassettes(workload), { strict: true }), workload);
  });
  const [few, many] = (await race(entrants)) as [Rate, Rate];
  const share = many.perSecond / few.perSecond;
  row(describeRate(few), describeRate(many), figure(share), verdict("within 10%", share >= 0.9));
}

export async function cold(): Promise<void> {
  table(
    "A new server's first pass over 10,000 cassettes: requests a second (server CPU a request)",
    "tokentape",
    "aimock",
    "× aimock",
  );
  const workload = { count: 10_000, events: 0 };
  const rates: Rate[] = [];
  for (const contender of [
    tokentape(writeCassettes(workload), { strict: true }),
    aimock(writeAimockFixtures(workload)),
  ]) {
    const { traffic } = cycling(contender, workload);
    rates.push(
      await withServer(contender, (server) => new Driver(server, traffic).drive(60_000, workload.count - 1)),
    );
  }
  const [ours, theirs] = rates as [Rate, Rate];
  row(...rates.map(describeRate), figure(ours.perSecond / theirs.perSecond));
}
