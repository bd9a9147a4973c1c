import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { figure, inMegabytes, median, row, table, verdict } from "../harness/report.js";
import { type Running, tokentape, withServer } from "../harness/servers.js";
import { requestBytes, sendOnce } from "../harness/wire.js";
import { newFolder, PATH, piecesOf, requestOf, writeCassettes } from "../harness/workload.js";

const MB = 2 ** 20;
const HEAP_CAP = ["--max-old-space-size=256"];

function post(
  { url, prefix }: Running,
  body: string | Buffer,
  headers: object = {},
  scope = "",
): Promise<Response> {
  const all = { "content-type": "application/json", authorization: "Bearer test", ...headers };
  return fetch(url + scope + prefix + PATH, { method: "POST", body, headers: all });
}

/** Sends 300 MB, as whole events or as one that never ends. */
async function startFlood(): Promise<{ url: string; close(): void }> {
  const server = createServer(async (request, response) => {
    const piece = request.headers["x-whole"] ? `data: ${"x".repeat(MB - 8)}\n\n` : "x".repeat(MB);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (let sent = 0; sent < 300; sent++) if (!response.write(piece)) await once(response, "drain");
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

export async function limits(): Promise<void> {
  table("Past each limit, with the heap capped at 256 MB", "Input", "Result", "Time", "Peak memory");
  const flood = await startFlood();
  const refused =
    (status: number, body: string | Buffer, headers = {}) =>
    async (server: Running) => {
      assert.equal((await post(server, body, headers)).status, status);
      return String(status);
    };
  const relayed = (headers: object) => async (server: Running) => {
    let size = 0;
    for await (const bytes of (await post(server, "{}", headers)).body ?? []) size += bytes.length;
    assert.equal(size, 300 * MB);
    return "relayed whole, not stored";
  };
  const tooManyScopes = async ({ port, prefix }: Running): Promise<string> => {
    const send = (index: number) => sendOnce(port, requestBytes(`/s/${index}${prefix}/unknown/..`, {}));
    for (let index = 0; index < 20_000; index += 50)
      await Promise.all(Array.from({ length: 50 }, (_, step) => send(index + step)));
    assert.equal((await send(20_000)).status, 503);
    return "503 for the last";
  };
  const cases: [string, (server: Running) => Promise<string>][] = [
    ["A 200 MB body", refused(413, Buffer.alloc(200 * MB, " "))],
    ["A gzip body of 500 MB", refused(413, gzipSync(Buffer.alloc(500 * MB)), { "content-encoding": "gzip" })],
    ["60 MB of nesting", refused(400, "[".repeat(60 * MB))],
    ["60 MB of empty arrays", refused(400, `[${"[],".repeat(20 * MB)}1]`)],
    ["A live stream of 300 MB", relayed({ "x-whole": "1" })],
    ["A live event of 300 MB", relayed({})],
    ["20,001 scopes", tooManyScopes],
  ];
  for (const [name, send] of cases) {
    const folder = newFolder();
    const measure = async (server: Running): Promise<void> => {
      const startedAt = performance.now();
      const result = await send(server);
      row(
        name,
        result,
        `${figure(performance.now() - startedAt)} ms`,
        inMegabytes((await server.usage()).peakRss),
      );
    };
    await withServer(tokentape(folder, {}, ["record", "openai", "--upstream", flood.url]), measure, HEAP_CAP);
    assert.deepEqual(readdirSync(folder), []);
  }
  flood.close();
}

export async function proportion(): Promise<void> {
  table("At ten times the size: time for one request", "Work", "Usual", "Ten times", "Ratio", "Target");
  const timeOf = (
    folder: string,
    config: object,
    bodyOf: (run: number) => object,
    status: number,
    command?: string[],
  ) =>
    withServer(tokentape(folder, config, command), async ({ port, prefix }) => {
      const times = [];
      for (let run = 0; run < 15; run++) {
        const request = requestBytes(prefix, bodyOf(run));
        const startedAt = performance.now();
        assert.equal((await sendOnce(port, request)).status, status);
        times.push(performance.now() - startedAt);
      }
      return median(times);
    });
  const prompt = (scale: number) => ({ count: 1, events: 0, promptBytes: 500_000 * scale });
  const stream = (scale: number) => ({ count: 1, events: 3200 * scale });
  const scripted = (scale: number) => ({ rules: [{ reply: { chunks: piecesOf(stream(scale), 0) } }] });
  const cases: Record<string, (scale: number) => Promise<number>> = {
    "A generated answer to a 0.5 MB prompt": (scale) =>
      timeOf(newFolder(), {}, (run) => requestOf(prompt(scale), run), 200),
    "A miss on a 0.5 MB prompt": (scale) =>
      timeOf(
        writeCassettes(prompt(scale)),
        { strict: true },
        (run) => requestOf(prompt(scale), run + 1),
        404,
      ),
    "A rule reply of 3,200 events": (scale) =>
      timeOf(newFolder(), scripted(scale), (run) => requestOf(stream(scale), run), 200),
    "Converting 3,200 events to JSON": (scale) =>
      timeOf(
        writeCassettes(stream(scale)),
        {},
        () => ({ ...requestOf(stream(scale), 0), stream: false }),
        200,
      ),
    "A `length` fault at the end of 3,200 events": (scale) =>
      timeOf(
        writeCassettes(stream(scale)),
        { faults: [{ type: "length", after: -5 }] },
        () => requestOf(stream(scale), 0),
        200,
      ),
    "Recording 3,200 events": (scale) =>
      withServer(tokentape(newFolder(), scripted(scale)), ({ url }) =>
        timeOf(newFolder(), {}, (run) => requestOf(stream(scale), run), 200, [
          "record",
          "openai",
          "--upstream",
          `${url}/openai`,
        ]),
      ),
  };
  for (const [name, measure] of Object.entries(cases)) {
    const [usual, large] = [await measure(1), await measure(10)];
    row(
      name,
      `${figure(usual)} ms`,
      `${figure(large)} ms`,
      figure(large / usual),
      verdict("under 15", large / usual < 15),
    );
  }
}
