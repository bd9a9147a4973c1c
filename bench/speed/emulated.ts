import assert from "node:assert/strict";
import { figure, row, table, verdict } from "../harness/report.js";
import { aimock, type Contender, tokentape, withServer } from "../harness/servers.js";
import { answerText, type Entrant, type Rate, race, type Traffic } from "../harness/throughput.js";
import { requestBytes, sendOnce, textOf } from "../harness/wire.js";
import {
  newFolder,
  piecesOf,
  questionOf,
  requestOf,
  type Workload,
  writeAimockFixtures,
  writeCassettes,
} from "../harness/workload.js";
import { cycling, describeRate, neverRepeating } from "./replay.js";

async function compare(name: string, ours: Entrant, theirs: Entrant, times?: number): Promise<void> {
  const rates = (await race([ours, theirs])) as [Rate, Rate];
  const ratio = rates[0].perSecond / rates[1].perSecond;
  row(name, ...rates.map(describeRate), figure(ratio), times ? verdict(`${times}×`, ratio >= times) : "none");
}

const heading = (title: string): void =>
  table(
    `${title}: requests a second (server CPU a request)`,
    "Work",
    "tokentape",
    "aimock",
    "× aimock",
    "Target",
  );
const sizeOf = ({ events }: Workload): string => (events ? `${figure(events)} events` : "JSON");
const rival = (workload: Workload): Contender => aimock(writeAimockFixtures(workload));

function withRules(workload: Workload): Contender {
  const rules = Array.from({ length: workload.count }, (_, index) => ({
    when: { prompt: questionOf(index) },
    reply: { chunks: piecesOf(workload, index) },
  }));
  return tokentape(newFolder(), { rules });
}

export async function rules(): Promise<void> {
  heading("Rule replies, no request sent twice");
  const workloads = [0, 20, 200, 2000].map((events): Workload => ({ count: 10, events }));
  for (const workload of workloads) {
    await compare(
      sizeOf(workload),
      neverRepeating(withRules(workload), workload),
      neverRepeating(rival(workload), workload),
      2,
    );
  }
  const large = { count: 10, events: 0, promptBytes: 100_000 };
  await compare(
    "JSON, a 100 KB request",
    neverRepeating(withRules(large), large),
    neverRepeating(rival(large), large),
    2,
  );
}

export async function generated(): Promise<void> {
  heading("Generated answers, no request sent twice");
  for (const [stream, wish] of [
    [false, ""],
    [true, "In 10 words."],
    [true, "In 130 words."],
    [true, "In 1300 words."],
  ] as const) {
    const contender = tokentape(newFolder());
    const request = (turn: number): Buffer => {
      const body = requestOf({ count: 1, events: 0 }, turn) as { messages: object[] };
      const question = { role: "user", content: `${questionOf(turn)} ${wish}` };
      return requestBytes(contender.prefix, { ...body, messages: [body.messages[0], question], stream });
    };
    // aimock is given fixtures with as many events as these answers have on average.
    const events = await withServer(contender, async ({ port }) => {
      let total = 0;
      for (let turn = 0; turn < 50; turn++)
        total += answerText(textOf(await sendOnce(port, request(turn)))).events;
      return Math.round(total / 50);
    });
    const check: Traffic["check"] = ({ status, isWhole, pieces }) => {
      assert(status === 200 && isWhole);
      assert(Buffer.concat(pieces.slice(-2)).includes('"finish_reason":"stop"', -800));
    };
    const workload = { count: 10, events };
    await compare(
      sizeOf(workload),
      { contender, traffic: { request, check } },
      neverRepeating(rival(workload), workload),
      2,
    );
  }
}

export async function masked(): Promise<void> {
  heading("Replay with an ignored field, no request sent twice");
  for (const workload of [
    { count: 10, events: 0 },
    { count: 10, events: 0, promptBytes: 100_000 },
  ]) {
    const ours = tokentape(writeCassettes(workload), { strict: true, match: { ignore: ["user"] } });
    const name = workload.promptBytes ? "JSON, a 100 KB request" : "JSON";
    await compare(name, neverRepeating(ours, workload), neverRepeating(rival(workload), workload));
  }
}

export async function faulted(): Promise<void> {
  heading("A 200-event stream that fails halfway (aimock: truncateAfterChunks, its only such fault)");
  const workload = { count: 10, events: 200 };
  const cassettes = writeCassettes(workload);
  const failing = (entrant: Entrant, check: Traffic["check"]): Entrant => ({
    ...entrant,
    traffic: { ...entrant.traffic, check },
  });
  const theirs = failing(
    cycling(aimock(writeAimockFixtures(workload, { truncateAfterChunks: 100 })), workload),
    ({ isWhole }) => {
      assert(!isWhole);
    },
  );
  for (const [type, events] of [
    ["truncate", 100],
    ["error", 102],
    ["length", 102],
    ["disconnect", 100],
  ] as const) {
    const contender = tokentape(cassettes, { strict: true, faults: [{ type, after: 100 }] });
    let length: number | undefined;
    const ours = failing(cycling(contender, workload), (received) => {
      if (length === undefined) assert.equal(textOf(received).match(/^data: /gm)?.length, events);
      length ??= received.length;
      assert(received.length === length && received.isWhole === (type !== "disconnect"));
    });
    await compare(`\`${type}\``, ours, theirs, 2);
  }
}
