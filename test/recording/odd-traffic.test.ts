import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { readCassettes, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest, readerOf, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, chunk, JSON_TYPE, SSE } from "../support/upstream.js";

const HELLO = ask("Hello");
const KEY = "q7Zr41xv-9mmT0b2-Lk83hhW";
const WITH_KEY = { headers: { authorization: `Bearer ${KEY}` } };

function upload({ url }, disposition, content = "x", preamble = "") {
  const body = `${preamble}--b\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n${content}\r\n--b--\r\n`;
  const headers = { "content-type": 'multipart/form-data; boundary="b"' };
  return post(`${url}/openai/v1/files`, Buffer.from(body, "latin1"), { headers });
}

test.each([
  ["name=file; filename=a.txt; filename*=utf-8''a.txt", "a.txt"],
  ['name="file"; filename="a\\"b; name=c.txt"', 'a"b; name=c.txt'],
  ['filename="caf\xc3\xa9.txt";name="file"', "café.txt"],
])("a form part with %s records and replays", async (disposition, filename) => {
  const { tape, replay, cassettes } = await recording(answering("stored"));
  expect(await answerOf(upload(tape, disposition, "x", "a preamble\r\n"))).toBe("stored");
  expect(await answerOf(upload(await replay(), disposition))).toBe("stored");
  expect(readCassettes(cassettes)[0].request.parts).toEqual([{ name: "file", filename, text: "x" }]);
});

test("form fields that are not UTF-8 are told apart, and a form that cannot be read is kept as it came", async () => {
  const { tape, replay } = await recording(answering("acute"));
  await answerOf(upload(tape, 'name="text"', "\xe9"));
  await answerOf(upload(tape, 'name="caf\xe9"'));
  const server = await replay();
  expect(await answerOf(upload(server, 'name="caf\xe9"'))).toBe("acute");
  expect(await answerOf(upload(server, 'name="text"', "\xe9"))).toBe("acute");
  expect((await upload(server, 'name="text"', "\xe8")).status).toBe(404);
});

test("header bytes above 127 stay as they are when the head goes out alone", async () => {
  const { tape, replay } = await recording((response) => {
    response.writeHead(200, { ...SSE, "x-note": "caf\xe9" }).write("", "latin1");
    setTimeout(() => response.end(chatStream("a")), 60);
  });
  const noteOf = async (server) => {
    const response = await chat(server, HELLO);
    await response.text();
    return response.headers.get("x-note");
  };
  expect(await noteOf(tape)).toBe("caf\xe9");
  expect(await noteOf(await replay({ speed: 1 }))).toBe("caf\xe9");
});

test.each([
  ["application/x-ndjson", '{"is_finished":true,"event_type":"stream-end"}\n'],
  ["application/x-ndjson", '{"done":true}\n'],
  ["text/event-stream", 'data: {"type":"transcript.text.done","text":"a"}\n\n'],
  ["text/event-stream", 'data: {"type":"speech.audio.done"}\n\n'],
  ["text/event-stream", 'event: image_generation.completed\ndata: {"b64_json":""}\n\n'],
])("hanging up after the last frame of %s, %j, leaves a whole take", async (type, last) => {
  const { tape, upstream, cassettes } = await recording((response) =>
    response.writeHead(200, { "content-type": type }).write(last),
  );
  const reader = readerOf(await post(`${tape.url}/openai/v1/other`, {}));
  await reader.until(last);
  await reader.cancel();
  await upstream.requests[0].closed;
  await tape.close();
  expect(readCassettes(cassettes)[0].takes[0].ending).toBe("finish");
});

async function overwritten(status, headers, body) {
  const first = await recording((response) => response.writeHead(200, SSE).end(chatStream("good")));
  await (await chat(first.tape, HELLO)).text();
  await first.tape.close();
  const { tape, replay, cassettes } = await recording(
    (response) => response.writeHead(status, headers).end(body),
    { cassettes: first.cassettes, overwrite: true },
  );
  expect(await (await chat(tape, HELLO)).text()).toBe(body);
  const text = await (await chat(await replay(), HELLO)).text();
  expect(readCassettes(cassettes)[0].takes).toHaveLength(1);
  return text;
}

test.each([
  ["a stream with no terminal event", 200, SSE, chunk("half")],
  ["an empty body", 200, JSON_TYPE, ""],
  ["an error under 200", 200, JSON_TYPE, '{"error":{"message":"busy"}}'],
  ["a 402", 402, JSON_TYPE, '{"error":{"message":"no credit"}}'],
])("under overwrite, %s never replaces a good take", async (_name, status, headers, body) => {
  expect(await overwritten(status, headers, body)).toBe(chatStream("good"));
});

test("under overwrite, a stream that finishes with no [DONE] is whole", async () => {
  expect(await overwritten(200, SSE, chunk("new", "stop"))).toBe(chunk("new", "stop"));
});

test("a stream that is cut inside a key keeps none of it", async () => {
  const { tape, upstream, cassettes } = await recording((response) =>
    response.writeHead(200, SSE).write(chunk(`It is ${KEY.slice(0, 9)}`) + chunk(KEY.slice(9, -2))),
  );
  const reader = readerOf(await chat(tape, HELLO, WITH_KEY));
  await reader.until(KEY.slice(9, -2));
  await reader.cancel();
  await upstream.requests[0].closed;
  await tape.close();
  const { frames } = readCassettes(cassettes)[0].takes[0];
  expect(frames.map(([, text]) => text.replace(/:credential:[\w:.]+/, ""))).toEqual([
    chunk("It is [REDACTED]"),
    chunk(""),
  ]);
});

test("secrets in the names of fields are not kept, and the request still matches", async () => {
  const other = `sk-proj-${"a1B2".repeat(10)}`;
  const send = ({ url }, owners) =>
    post(`${url}/openai/v1/chat/completions?${KEY}`, ask("Hello", { owners }), WITH_KEY);
  const { tape, replay, cassettes } = await recording(answering("kept"));
  await answerOf(send(tape, { [KEY]: "ann", [other]: "bo" }));
  const written = JSON.stringify([tape.requests, readCassettes(cassettes)]);
  expect(written).not.toContain(KEY);
  expect(written).not.toContain(other);
  const server = await replay();
  expect(await answerOf(send(server, { [other]: "bo", [KEY]: "ann" }))).toBe("kept");
  expect((await send(server, { [KEY]: "ann", [other]: "cy" })).status).toBe(404);
  expect((await send(server, { [KEY]: "ann" })).status).toBe(404);
});

test("an upstream that leads back to the recorder is refused, and nothing is stored", async () => {
  let arrivals = 0;
  const front = createServer((request, response) =>
    ++arrivals > 5 ? response.end() : tape.handler(request, response),
  );
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  const cassettes = scratchFolder();
  const upstream = `http://127.0.0.1:${front.address().port}/loop`;
  const tape = await tapeFor({ cassettes, record: "loop", upstream });
  const { status, text } = await rawRequest(`${tape.url}/loop/v1/models`);
  expect([status, arrivals]).toEqual([508, 1]);
  expect(text).toContain("leads back to this recorder");
  await tape.close();
  expect(readCassettes(cassettes)).toEqual([]);
});

test("ordinary text that only resembles a secret is kept", async () => {
  const body = (text, cookie) => JSON.stringify({ text, cookie });
  const ordinary = body("The key: ***be brief***", "Chocolate chip");
  const { tape, replay } = await recording((response, { json }) =>
    response
      .writeHead(200, JSON_TYPE)
      .end(json.isSecret ? body("api key: ****9f3a", "id=7c1d90aa") : ordinary),
  );
  const read = async ({ url }, isSecret) => (await post(`${url}/openai/account`, { isSecret })).text();
  for (const isSecret of [false, true]) await read(tape, isSecret);
  const server = await replay();
  expect(await read(server, false)).toBe(ordinary);
  expect((await read(server, true)).replace(/tokentape-stand-in-\w+/g, "[REDACTED]")).toBe(
    body("api key: [REDACTED]", "[REDACTED]"),
  );
});

test("a client that leaves ends all the requests that it had pipelined", async () => {
  const { tape, upstream } = await recording((response) => response.writeHead(200, SSE).write(chunk("a")));
  const socket = connect(Number(new URL(tape.url).port), "127.0.0.1");
  socket.write(
    "GET /openai/v1/other HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer test\r\n\r\n".repeat(2),
  );
  await expect.poll(() => upstream.requests.length).toBe(2);
  socket.destroy();
  await Promise.all(upstream.requests.map(({ closed }) => closed));
  expect(tape.requests.map(({ outcome }) => outcome)).toEqual(["aborted", "aborted"]);
});
