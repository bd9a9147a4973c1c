import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../src/support/random.js";
import { type Place, type Suite, stubsOf } from "../harness/agent.js";
import { aimockWith, floorWith, mockServerWith, talkbackWith, wiremockWith } from "../harness/peers.js";
import { figure, inMegabytes, inMs, median, row, table, verdict } from "../harness/report.js";
import {
  asBaseline,
  BASELINE,
  type Contender,
  tokentape,
  type Usage,
  withServer,
} from "../harness/servers.js";
import { recordSuite, runSuite } from "../harness/suite-run.js";
import type { Stub } from "../harness/workload.js";

const RUNS = 3;
const MANY: Suite = { conversations: 300, turns: 3, events: 154, resultBytes: 1500 };
const LONG: Suite = { conversations: 1, turns: 150, events: 154, resultBytes: 5500 };
const LONGEST: Suite = { conversations: 1, turns: 200, events: 154, resultBytes: 8300 };

type Places = readonly [recorded: Place, replayed: Place];
const NOWHERE: Places = [{}, {}];
const MOVED: Places = [{ folder: "/home/dev/shop" }, { folder: "/srv/ci/build-7/shop" }];
const REDACTED: Places = [
  { secret: `ghp_${new Random(1).id(36)}` },
  { secret: `ghp_${new Random(2).id(36)}` },
];

type Case = [name: string, Suite, Places];

const SHORT_CASES: Case[] = [
  ["300 conversations of 3 turns", MANY, NOWHERE],
  ["…replayed in another working folder", MANY, MOVED],
  ["…with a redacted token in every request", MANY, REDACTED],
  ["10 conversations of 3 turns", { ...MANY, conversations: 10 }, MOVED],
];
const LONG_CASES: Case[] = [
  ["One conversation of 150 turns, to 1.1 MB", LONG, NOWHERE],
  ["…replayed in another working folder", LONG, MOVED],
  [
    "20 conversations of 20 turns, 600 events each",
    { conversations: 20, turns: 20, events: 600, resultBytes: 4000 },
    MOVED,
  ],
];

const describe = ({ cpuMs, peakRss }: Usage): string => `${inMs(cpuMs)}; ${inMegabytes(peakRss)}`;

function usageOf(contender: Contender, stubs: readonly Stub[]): Promise<Usage> {
  return withServer(contender, (server) => runSuite(server, stubs).then(() => server.usage()));
}

/** Each contender's runs. They take turns. */
async function runsOf(contenders: readonly Contender[], stubs: readonly Stub[]): Promise<Usage[][]> {
  const runs = contenders.map((): Usage[] => []);
  for (let run = 0; run < RUNS; run++)
    for (const [index, contender] of contenders.entries()) runs[index]?.push(await usageOf(contender, stubs));
  return runs;
}

const medianOf = (usages: readonly Usage[]): Usage => ({
  cpuMs: median(usages.map(({ cpuMs }) => cpuMs)),
  peakRss: median(usages.map(({ peakRss }) => peakRss)),
});

async function usagesOf(contenders: readonly Contender[], stubs: readonly Stub[]): Promise<Usage[]> {
  return (await runsOf(contenders, stubs)).map(medianOf);
}

const TITLE = "A new process, each request once: server CPU from spawn; peak memory";

async function compareOn(cases: readonly Case[]): Promise<void> {
  table(TITLE, "Work", "tokentape", "aimock", "Share of aimock's CPU", "In each run", "Memory");
  for (const [name, suite, places] of cases) {
    const stubs = [...stubsOf(suite, places[1])];
    const ours = tokentape(await recordSuite(suite, places[0]), { strict: true });
    const runs = (await runsOf([ours, aimockWith(stubs)], stubs)) as [Usage[], Usage[]];
    const [own, aimock] = runs.map(medianOf) as [Usage, Usage];
    const share = own.cpuMs / aimock.cpuMs;
    row(
      name,
      describe(own),
      describe(aimock),
      `${share.toFixed(2)} (${verdict("half", share <= 0.5)})`,
      runs[0].map(({ cpuMs }, run) => (cpuMs / (runs[1][run] as Usage).cpuMs).toFixed(2)).join(", "),
      verdict("within aimock's", own.peakRss <= aimock.peakRss),
    );
  }
}

export const suites = (): Promise<void> => compareOn(SHORT_CASES);
export const longSuites = (): Promise<void> => compareOn(LONG_CASES);

/** The slower peers get one run each. */
export async function peers(): Promise<void> {
  table(TITLE, "Server", "300 conversations of 3 turns");
  const stubs = [...stubsOf(MANY, {})];
  const ours = tokentape(await recordSuite(MANY, {}), { strict: true });
  const others = [
    floorWith(stubs, "parses"),
    aimockWith(stubs),
    talkbackWith(stubs),
    wiremockWith(stubs),
    mockServerWith(stubs),
  ];
  for (const contender of [ours, ...others])
    if (contender) row(contender.name, describe(await usageOf(contender, stubs)));
}

export async function storage(): Promise<void> {
  table(
    "One conversation of 200 turns",
    "Last request",
    "Responses",
    "Cassette folder",
    "Peak memory in replay",
  );
  const stubs = [...stubsOf(LONGEST, {})];
  const folder = await recordSuite(LONGEST, {});
  const lastRequest = Buffer.byteLength(JSON.stringify(stubs.at(-1)?.body));
  const responses = stubs.reduce((sum, stub) => sum + Buffer.byteLength(stub.frames().join("")), 0);
  const stored = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  const [{ peakRss }] = (await usagesOf([tokentape(folder, { strict: true })], stubs)) as [Usage];
  const times = stored / (lastRequest + responses);
  row(
    inMegabytes(lastRequest),
    inMegabytes(responses),
    `${inMegabytes(stored)}, ${figure(times)}× their sum (${verdict("2×", times <= 2)})`,
    `${inMegabytes(peakRss)} (${verdict("150 MB", peakRss < 150 * 2 ** 20)})`,
  );
}

/** Needs a baseline to record with. */
export async function oldFormat(): Promise<void> {
  if (!BASELINE) return;
  table("300 conversations of 3 turns that the baseline recorded", "tokentape", "baseline", "aimock");
  const stubs = [...stubsOf(MANY, {})];
  const ours = tokentape(await recordSuite(MANY, {}, asBaseline), { strict: true });
  row(...(await usagesOf([ours, asBaseline(ours), aimockWith(stubs)], stubs)).map(describe));
}
