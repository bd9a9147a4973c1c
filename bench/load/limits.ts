import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import type { RequestListener } from "node:http";
import { connect } from "node:http2";
import { gzipSync } from "node:zlib";
import WebSocket from "ws";
import { figure, inMegabytes, median, row, table, verdict } from "../harness/report.js";
import { type Running, recorder, tokentape, withServer } from "../harness/servers.js";
import { withUpstream } from "../harness/upstream.js";
import { postBytes, requestBytes, sendOnce } from "../harness/wire.js";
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
const flood: RequestListener = async (request, response) => {
  const piece = request.headers["x-whole"] ? `data: ${"x".repeat(MB - 8)}\n\n` : "x".repeat(MB);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (let sent = 0; sent < 300; sent++) if (!response.write(piece)) await once(response, "drain");
  response.end();
};

async function overHttp2({ url, prefix }: Running): Promise<string> {
  const session = connect(url, { maxSessionMemory: 1000 }).on("error", () => {});
  const stream = session.request({ ":method": "POST", ":path": prefix + PATH, authorization: "Bearer test" });
  const [headers] = await once(stream.end(Buffer.alloc(200 * MB, " ")), "response");
  stream.on("error", () => {});
  session.destroy();
  assert.equal(headers[":status"], 413);
  return "413";
}

async function oversizedMessage({ port, prefix }: Running): Promise<string> {
  const headers = { authorization: "Bearer test" };
  const socket = new WebSocket(`ws://127.0.0.1:${port}${prefix}/v1/responses`, { headers }).on(
    "error",
    () => {},
  );
  await once(socket, "open");
  socket.send(Buffer.alloc(200 * MB, " "));
  assert.equal(await new Promise((resolve) => socket.on("close", resolve)), 1009);
  return "closed with 1009";
}

/** Sends 400 MB in requests that are each within the limits, and that the server keeps something of. */
function keeping(path: string, bodyOf: (text: string) => object): (server: Running) => Promise<string> {
  return async ({ port, prefix }) => {
    for (let index = 0; index < 400; index++) {
      const body = { model: "gpt-test", ...bodyOf(`${index} ${"word ".repeat(MB / 5)}`) };
      assert.equal((await sendOnce(port, postBytes(prefix + path, body))).status, 200);
    }
    return "all answered";
  };
}

export async function limits(): Promise<void> {
  table("Past each limit, with the heap capped at 256 MB", "Input", "Result", "Time", "Peak memory");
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
  const cases: [name: string, send: (server: Running) => Promise<string>, isRecorded?: false][] = [
    ["A 200 MB body", refused(413, Buffer.alloc(200 * MB, " "))],
    ["A gzip body of 500 MB", refused(413, gzipSync(Buffer.alloc(500 * MB)), { "content-encoding": "gzip" })],
    ["60 MB of nesting", refused(400, "[".repeat(60 * MB)), false],
    ["60 MB of empty arrays", refused(400, `[${"[],".repeat(20 * MB)}1]`), false],
    ["A live stream of 300 MB", relayed({ "x-whole": "1" })],
    ["A live event of 300 MB", relayed({})],
    ["20,001 scopes", tooManyScopes],
    ["A 200 MB body over HTTP/2", overHttp2],
    ["A WebSocket message of 200 MB", oversizedMessage, false],
    ["400 stored responses to 1 MB prompts", keeping("/v1/responses", (input) => ({ input })), false],
    [
      "400 conversations of 1 MB",
      keeping(PATH, (content) => ({ messages: [{ role: "user", content }] })),
      false,
    ],
  ];
  for (const [name, send, isRecorded = true] of cases) {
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
    await withUpstream(flood, (url) =>
      withServer(
        isRecorded ? recorder(folder, url) : tokentape(folder, { strict: false }),
        measure,
        HEAP_CAP,
      ),
    );
    assert.deepEqual(readdirSync(folder), []);
  }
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
      timeOf(newFolder(), {}, (run) => ({ ...requestOf(prompt(scale), run), model: "gpt-test" }), 200),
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
