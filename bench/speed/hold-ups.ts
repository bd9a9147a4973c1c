import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { inMs, median, row, table, verdict } from "../harness/report.js";
import { type Contender, tokentape, withServer } from "../harness/servers.js";
import { postBytes, requestBytes, sendOnce, Wire } from "../harness/wire.js";
import { newFolder, piecesOf, questionOf, requestOf, writeCassettes } from "../harness/workload.js";

const RUNS = 3;
const LONG = { count: 1, events: 32_000 };
const LARGE = { count: 1, events: 0, promptBytes: 2_000_000 };
const PING = { when: "ping", reply: "pong" };

const serving = (folder: string, ...rules: object[]): Contender =>
  tokentape(folder, { strict: true, rules: [PING, ...rules] });

/** How long `request` takes on a new server, and the longest that a small request waits meanwhile. */
function holdUp(contender: Contender, request: Buffer, status: number): Promise<[number, number]> {
  const ping = requestBytes(contender.prefix, {
    model: "gpt-4o",
    messages: [{ role: "user", content: "ping" }],
  });
  return withServer(contender, async ({ port }) => {
    const wire = new Wire(port);
    for (let count = 0; count < 20; count++) await wire.send(ping);
    const startedAt = performance.now();
    let took: number | undefined;
    const answer = sendOnce(port, request).finally(() => {
      took = performance.now() - startedAt;
    });
    let longest = 0;
    while (took === undefined) {
      const sentAt = performance.now();
      assert.equal((await wire.send(ping)).status, 200);
      longest = Math.max(longest, performance.now() - sentAt);
      await sleep(1);
    }
    wire.close();
    assert.deepEqual([(await answer).status, (await answer).isWhole], [status, true]);
    return [took, longest];
  });
}

export async function holdUps(): Promise<void> {
  table("One heavy request on a new server", "Request", "It takes", "Others wait at most", "Target");
  const chat = (body: object): Buffer => requestBytes("/openai", body);
  const input = Array.from({ length: 2048 }, (_, index) => questionOf(index));
  const embeddings = postBytes("/openai/v1/embeddings", { model: "text-embedding-3-small", input });
  const generating = tokentape(newFolder(), { rules: [PING] });
  const many = serving(writeCassettes({ count: 10_000, events: 0 }));
  const longReply = { reply: { chunks: piecesOf(LONG, 0) } };
  const cases: [name: string, Contender, Buffer, status: number][] = [
    ["2,048 embeddings", generating, embeddings, 200],
    ["A cassette of 32,000 events", serving(writeCassettes(LONG)), chat(requestOf(LONG, 0)), 200],
    [
      "A rule's reply of 32,000 events",
      serving(newFolder(), longReply),
      chat({ ...requestOf(LONG, 0), model: "gpt-test" }),
      200,
    ],
    [
      "A generated answer to a 2 MB prompt",
      generating,
      chat({ ...requestOf(LARGE, 0), model: "gpt-test" }),
      200,
    ],
    ["A miss on a 2 MB prompt", serving(writeCassettes(LARGE)), chat(requestOf(LARGE, 1)), 404],
    ["A miss among 10,000 cassettes", many, chat(requestOf({ count: 1, events: 0 }, 77_777)), 404],
    [
      "The inspector's list of 10,000 cassettes",
      many,
      Buffer.from("GET /_tokentape/cassettes HTTP/1.1\r\nhost: localhost\r\n\r\n"),
      200,
    ],
  ];
  for (const [name, contender, request, status] of cases) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) runs.push(await holdUp(contender, request, status));
    const longest = median(runs.map(([, wait]) => wait));
    row(name, inMs(median(runs.map(([took]) => took))), inMs(longest), verdict("50 ms", longest <= 50));
  }
}
