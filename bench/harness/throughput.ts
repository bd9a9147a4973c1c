import assert from "node:assert/strict";
import { parseEvents } from "../../src/framing/sse.js";
import { figure, median } from "./report.js";
import { type Contender, type Running, start } from "./servers.js";
import { type Received, textOf, Wire } from "./wire.js";
import { markOf, piecesOf, type Workload } from "./workload.js";

const CONNECTIONS = 32;
const ROUNDS = 3;
const ROUND_MS = 500;
const WARM_UP_MS = 1000;
/** Java compiles for far longer before it reaches its speed. */
const JAVA_WARM_UP_MS = 8000;
const LONGEST_PASS_MS = 30_000;

export interface Client {
  send(request: Buffer): Promise<Received>;
  close(): void;
}

/** What to send, and how to know a right answer. */
export interface Traffic {
  /** How many requests must have been sent before timing begins. */
  readonly warmUpTurns?: number;
  /** Left out: a plain HTTP connection. */
  connect?(server: Running): Promise<Client>;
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

export function describeRate(rate: Rate | undefined): string {
  return rate ? `${figure(rate.perSecond)} (${figure(rate.cpuMicroseconds)} µs)` : "";
}

/** A Chat answer's text, followed by the arguments of its tool call, if it has one. */
export function answerText(body: string): { text: string; events: number } {
  if (body.startsWith("{")) return { text: JSON.parse(body).choices[0].message.content, events: 0 };
  const events = parseEvents(body);
  assert.equal(events.at(-1)?.data, "[DONE]", body.slice(0, 500));
  const deltas = events.slice(0, -1).map(({ data }) => JSON.parse(data).choices[0]?.delta);
  const text = deltas.map((delta) => delta?.tool_calls?.[0].function.arguments ?? delta?.content ?? "");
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
    const { server, traffic } = this;
    const connect = (): Promise<Client> | Wire => traffic.connect?.(server) ?? new Wire(server.port);
    const ask = async (client: Client): Promise<void> => {
      const turn = this.turn++;
      traffic.check(await client.send(traffic.request(turn)), turn);
      if (client instanceof Wire) client.keepsEnds = true;
    };
    const clients = await Promise.all(Array.from({ length: CONNECTIONS }, connect));
    if (this.turn === 0) await ask(clients[0] as Client);
    const firstTurn = this.turn;
    const before = await server.usage();
    const startedAt = performance.now();
    const keepBusy = async (client: Client): Promise<void> => {
      while (performance.now() - startedAt < milliseconds && this.turn - firstTurn < most) await ask(client);
      client.close();
    };
    await Promise.all(clients.map(keepBusy));
    const seconds = (performance.now() - startedAt) / 1000;
    const count = this.turn - firstTurn;
    const cpuMs = (await this.server.usage()).cpuMs - before.cpuMs;
    return { perSecond: count / seconds, cpuMicroseconds: (cpuMs * 1000) / count };
  }
}

/** Median rates. The entrants take turns round by round, so that a slow spell of the machine touches all. */
export async function race(entrants: readonly (Entrant | undefined)[]): Promise<(Rate | undefined)[]> {
  const lanes = new Map<Entrant | undefined, { server: Running; driver: Driver; rates: Rate[] }>();
  for (const entrant of entrants) {
    if (!entrant) continue;
    const server = await start(entrant.contender);
    const driver = new Driver(server, entrant.traffic);
    await driver.drive(LONGEST_PASS_MS, entrant.traffic.warmUpTurns ?? 1);
    await driver.drive(entrant.contender.program === "java" ? JAVA_WARM_UP_MS : WARM_UP_MS);
    lanes.set(entrant, { server, driver, rates: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { driver, rates } of lanes.values()) rates.push(await driver.drive(ROUND_MS));
  }
  await Promise.all([...lanes.values()].map(({ server }) => server.stop()));
  return entrants.map((entrant) => {
    const rates = lanes.get(entrant)?.rates;
    return (
      rates && {
        perSecond: median(rates.map(({ perSecond }) => perSecond)),
        cpuMicroseconds: median(rates.map(({ cpuMicroseconds }) => cpuMicroseconds)),
      }
    );
  });
}
