import * as zlib from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventStream } from "../../src/framing/eventstream.js";
import { cassetteFiles, readCassettes } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest, readerOf } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, JSON_TYPE, SSE } from "../support/upstream.js";

const KEY = { authorization: "Bearer test" };
const SECRET = ["sk", "proj", "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm"].join("-");

function warnings() {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  return () => warn.mock.calls.join("\n");
}

test.for([
  ["deflate", "deflate", zlib.deflateSync],
  ["raw deflate", "deflate", zlib.deflateRawSync],
  ["zstd", "zstd", zlib.zstdCompressSync],
])("%s is recorded and replayed", async ([_name, encoding, compress], { skip }) => {
  skip(!compress, "this Node has no zstd");
  const { tape, replay } = await recording((response) =>
    response.writeHead(200, { ...SSE, "content-encoding": encoding }).end(compress(chatStream("Hi"))),
  );
  for (const server of [() => tape, replay])
    expect(await (await chat(await server(), ask("Hi", { stream: true }))).text()).toBe(chatStream("Hi"));
});

test("HEAD keeps the length of the body that it does not send", async () => {
  const { tape, replay } = await recording((response) =>
    response.writeHead(200, { ...JSON_TYPE, "content-length": 1234 }).end(),
  );
  for (const server of [() => tape, replay]) {
    const { headers } = await rawRequest(`${(await server()).url}/openai/v1/x`, {
      method: "HEAD",
      headers: KEY,
    });
    expect(headers["content-length"]).toBe("1234");
  }
});

test.each([
  [304, { "if-none-match": '"a"' }],
  [206, { range: "bytes=0-0" }],
])("a %i is relayed, and never played to a plain GET", async (status, condition) => {
  const { tape, replay } = await recording(
    (response, { headers }) =>
      Object.keys(condition)[0] in headers ? response.writeHead(status).end() : answering("all")(response),
    { keepFailures: true },
  );
  const get = ({ url }, headers = {}) => fetch(`${url}/openai/v1/x`, { headers: { ...KEY, ...headers } });
  expect((await get(tape, condition)).status).toBe(status);
  expect(await answerOf(get(tape))).toBe("all");
  expect(await answerOf(get(await replay()))).toBe("all");
});

test.each([
  ["gemini", 1, "cut"],
  ["gemini", 2, "finish"],
  ["proxy", 1, "cut"],
])(
  "a client of %s that leaves after %i of two candidates leaves a take marked %s",
  async (name, ended, ending) => {
    const event = (index, finishReason) => {
      const candidate = { index, content: { role: "model", parts: [{ text: "a" }] }, finishReason };
      return `data: ${JSON.stringify({ candidates: [candidate] })}\r\n\r\n`;
    };
    const sent = [event(0), event(0, "STOP"), event(1), event(1, "STOP")].slice(0, ended * 2).join("");
    const { tape, upstream, cassettes } = await recording(
      (response) => response.writeHead(200, SSE).write(sent),
      {
        record: name,
      },
    );
    const body = { contents: [{ parts: [{ text: "Hi" }] }], generationConfig: { candidateCount: 2 } };
    const reader = readerOf(
      await post(`${tape.url}/${name}/v1beta/models/m:streamGenerateContent?alt=sse`, body),
    );
    await reader.until(sent);
    await reader.cancel();
    await upstream.requests[0].closed;
    await tape.close();
    expect(readCassettes(cassettes)[0].takes[0].ending).toBe(ending);
  },
);

test.each([
  ["checksum", (frame) => frame.fill(0, frame.length - 1)],
  ["length of 4 GB", (frame) => frame.fill(0xff, 0, 4)],
  [
    "length of 4 GB under a right checksum",
    (frame) => {
      frame.fill(0xff, 0, 4).writeUInt32BE(zlib.crc32(frame.subarray(0, 8)), 8);
      return frame;
    },
  ],
])("a binary frame with a wrong %s is relayed as it came, and reported", async (_name, damage) => {
  const said = warnings();
  const frame = () => eventStream.encode({ event: "delta", data: '{"text":"Hi"}' }, 0);
  const bytes = Buffer.concat([frame(), damage(frame()), frame()]);
  const { tape, replay } = await recording(
    (response) => response.writeHead(200, { "content-type": eventStream.contentType }).end(bytes),
    { quiet: false },
  );
  const before = process.memoryUsage().arrayBuffers;
  for (const server of [() => tape, replay])
    expect((await rawRequest(`${(await server()).url}/openai/x`, { headers: KEY })).bytes).toEqual(bytes);
  expect(said()).toMatch(/GET \/openai\/x is relayed as it came, but frame 2 is damaged/);
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(100e6);
});

test.each([10, 200_000])(
  "a prompt of %i characters is redacted, and the user is told of what",
  async (length) => {
    const said = warnings();
    const { tape, replay, cassettes } = await recording(
      (response) =>
        response.writeHead(200, SSE).end(chatStream("It is ", SECRET.slice(0, 20), SECRET.slice(20))),
      { quiet: false },
    );
    const request = ask(`${"word ".repeat(length / 5)} ${SECRET}`, { stream: true });
    await (await chat(tape, request)).text();
    expect(JSON.stringify(readCassettes(cassettes))).not.toMatch(/Zx9Qw8|Gh1Jk0/);
    expect(said()).toMatch(new RegExp(`redacted 1 .*key in .*${cassetteFiles(cassettes)[0]}`));
    expect(await (await chat(await replay(), request)).text()).toContain(SECRET);
  },
);
