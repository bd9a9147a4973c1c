import assert from "node:assert/strict";
import { parseEvents } from "../../src/framing/sse.js";
import { median } from "./report.js";
import { type Contender, type Running, start } from "./servers.js";
import { type Received, sendOnce, textOf, Wire } from "./wire.js";
import { markOf, piecesOf, type Workload } from "./workload.js";

const CONNECTIONS = 32;
const ROUNDS = 5;
const ROUND_MS = 1000;
const WARM_UP_MS = 2000;
const FIRST_PASS_MS = 10_000;

/** What to send, and how to know a right answer. */
export interface Traffic {
  /** How many different requests there are, if they repeat. Each is sent once before timing begins. */
  readonly distinct?: number;
  /** The request numbered `turn`. Turns count up from 0. */
  request(turn: number): Buffer;
  /** Throws on a wrong answer. */
  check(received: Received, turn: number): void;
}

export interface Entrant {
  readonly contender: Contender;
  readonly traffic: Traffic;
}

export interface Rate {
  readonly perSecond: number;
  readonly cpuMicroseconds: number;
}

export function answerText(body: string): { text: string; events: number } {
  if (body.startsWith("{")) return { text: JSON.parse(body).choices[0].message.content, events: 0 };
  const events = parseEvents(body);
  assert.equal(events.at(-1)?.data, "[DONE]");
  const text = events.slice(0, -1).map(({ data }) => JSON.parse(data).choices[0]?.delta.content ?? "");
  return { text: text.join(""), events: events.length };
}

/** The first answer is decoded whole. Each later one must be as long, and begin with its own request's mark. */
export function checkAnswers(workload: Workload, indexOf: (turn: number) => number): Traffic["check"] {
  let length: number | undefined;
  return (received, turn) => {
    const index = indexOf(turn);
    assert(received.status === 200 && received.isWhole, `status ${received.status}`);
    if (length === undefined) {
      const expected = { text: piecesOf(workload, index).join(""), events: workload.events };
      assert.deepEqual(answerText(textOf(received)), expected);
      length = received.length;
    }
    // Estimated usage can differ by a digit.
    assert(Math.abs(received.length - length) <= 2, "an answer of another length");
    const mark = markOf(index);
    assert(
      received.pieces.some((piece) => piece.includes(mark)) || textOf(received).includes(mark),
      "another's answer",
    );
  };
}

export class Driver {
  private turn = 0;

  constructor(
    private readonly server: Running,
    private readonly traffic: Traffic,
  ) {}

  /** Keeps every connection busy until the time is up, or `most` requests are sent. */
  async drive(milliseconds: number, most = Infinity): Promise<Rate> {
    if (this.turn === 0) {
      const turn = this.turn++;
      this.traffic.check(await sendOnce(this.server.port, this.traffic.request(turn)), turn);
    }
    const firstTurn = this.turn;
    const before = await this.server.usage();
    const startedAt = performance.now();
    const keepBusy = async (): Promise<void> => {
      const wire = new Wire(this.server.port);
      wire.keepsEnds = true;
      while (performance.now() - startedAt < milliseconds && this.turn - firstTurn < most) {
        const turn = this.turn++;
        this.traffic.check(await wire.send(this.traffic.request(turn)), turn);
      }
      wire.close();
    };
    await Promise.all(Array.from({ length: CONNECTIONS }, keepBusy));
    const seconds = (performance.now() - startedAt) / 1000;
    const count = this.turn - firstTurn;
    const cpuMs = (await this.server.usage()).cpuMs - before.cpuMs;
    return { perSecond: count / seconds, cpuMicroseconds: (cpuMs * 1000) / count };
  }
}

/** Median rates. The entrants take turns round by round, so that a slow spell of the machine touches all. */
export async function race(entrants: readonly Entrant[]): Promise<Rate[]> {
  const lanes = [];
  for (const { contender, traffic } of entrants) {
    const server = await start(contender);
    const driver = new Driver(server, traffic);
    await driver.drive(FIRST_PASS_MS, traffic.distinct ?? 1);
    await driver.drive(WARM_UP_MS);
    lanes.push({ server, driver, rates: [] as Rate[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { driver, rates } of lanes) rates.push(await driver.drive(ROUND_MS));
  }
  await Promise.all(lanes.map(({ server }) => server.stop()));
  return lanes.map(({ rates }) => ({
    perSecond: median(rates.map(({ perSecond }) => perSecond)),
    cpuMicroseconds: median(rates.map(({ cpuMicroseconds }) => cpuMicroseconds)),
  }));
}
