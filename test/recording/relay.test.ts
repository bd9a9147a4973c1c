import { once } from "node:events";
import { constants, createBrotliCompress, createGzip } from "node:zlib";
import { expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteFiles, readCassettes } from "../support/folders.js";
import { answerOf, ask, chat, post, rawRequest, readerOf } from "../support/http.js";
import { answering, gate, recording } from "../support/recording.js";
import { chatStream, chunk, JSON_TYPE, SSE, startUpstream } from "../support/upstream.js";

const STREAM = ask("Hello", { stream: true });

test("the head, each frame and each comment are passed on as they arrive, and keep their times", async () => {
  const clock = manualClock();
  const { upstream, tape, cassettes } = await recording(() => {}, { clock });
  const pending = chat(tape, STREAM);
  const [, provider] = await once(upstream.server, "request");
  clock.advance(120);
  provider.writeHead(200, SSE).flushHeaders();
  const reader = readerOf(await pending);
  // Longer than fetch, or Avey, would wait.
  const frames = [
    [1000, ": heartbeat\n"],
    [701_000, chunk("one")],
    [701_020, "data: [DONE]\n\n"],
  ];
  for (const [at, text] of frames) {
    clock.advance(at - clock.now());
    provider.write(text);
    await reader.until(text);
  }
  provider.end();
  await reader.until(undefined);
  // No close is awaited: a take is on disk before its response ends.
  expect(readCassettes(cassettes)[0].takes).toMatchObject([{ headersAt: 120, ending: "finish", frames }]);
});

test.each([
  ["gzip", () => createGzip({ flush: constants.Z_SYNC_FLUSH })],
  ["br", () => createBrotliCompress({ flush: constants.BROTLI_OPERATION_FLUSH })],
])("an unasked %s stream is relayed as it comes, and stored as text", async (encoding, compressor) => {
  const rest = gate();
  const { tape, cassettes } = await recording(async (response) => {
    const body = compressor();
    body.pipe(response.writeHead(200, { ...SSE, "content-encoding": encoding }));
    body.write(chunk("één"));
    await rest.opened;
    body.end("data: [DONE]\n\n");
  });
  const reader = readerOf(await chat(tape, STREAM));
  expect(await reader.until("\n\n")).toBe(chunk("één"));
  rest.open();
  await reader.until(undefined);
  const [take] = readCassettes(cassettes)[0].takes;
  expect(take.frames.map(([, text]) => text)).toEqual([chunk("één"), "data: [DONE]\n\n"]);
  expect(take.headers).toEqual(SSE);
});

test.each([
  ["PUT", "application/x-ndjson", Buffer.from('{"a":1}\n{"b":2}\r\n{"unfinished"')],
  ["POST", "audio/mpeg", Buffer.from(Array.from({ length: 70_000 }, (_byte, index) => (index * 7) % 256))],
  ["PATCH", "text/event-stream", Buffer.from("\xef\xbb\xbfdata: \xff\r\rdata: no blank line", "latin1")],
  ["DELETE", "text/plain", Buffer.alloc(0)],
])("%s answered with %s replays byte for byte", async (method, type, bytes) => {
  const { tape, replay } = await recording((response) =>
    response.writeHead(200, { "content-type": type }).end(bytes),
  );
  const body = Buffer.from([0xff, 0, 1]);
  const options = { method, body, headers: { authorization: "Bearer test", "content-length": body.length } };
  for (const server of [() => tape, replay]) {
    const result = await rawRequest(`${(await server()).url}/openai/v9/thing?b=2&a=1`, options);
    expect(result).toMatchObject({ status: 200, complete: true, headers: { "content-type": type } });
    expect(result.bytes.equals(bytes)).toBe(true);
  }
});

test("the same upload matches under another boundary, and another file does not", async () => {
  const { tape, replay } = await recording(answering("stored"));
  const upload = ({ url }, bytes, isReversed = false) => {
    const body = new FormData();
    const fields = [
      ["purpose", "batch"],
      ["file", new File([Uint8Array.from(bytes)], "a.bin")],
    ];
    for (const [name, value] of isReversed ? fields.reverse() : fields) body.append(name, value);
    return fetch(`${url}/openai/v1/files`, {
      method: "POST",
      body,
      headers: { authorization: "Bearer test" },
    });
  };
  await answerOf(upload(tape, [255, 1]));
  const server = await replay();
  expect(await answerOf(upload(server, [255, 1], true))).toBe("stored");
  expect((await upload(server, [255, 2])).status).toBe(404);
});

test("a client that takes the terminal event for the end finds its take on disk", async () => {
  const { tape, cassettes } = await recording((response) =>
    response.writeHead(200, SSE).end(chatStream("Hi")),
  );
  await readerOf(await chat(tape, STREAM)).until("[DONE]");
  expect(cassetteFiles(cassettes)).toHaveLength(1);
});

test("a hang-up after the terminal event leaves a whole take", async () => {
  const { tape, replay } = await recording((response) =>
    response.writeHead(200, SSE).write(chatStream("Hi")),
  );
  const reader = readerOf(await chat(tape, STREAM));
  await reader.until("[DONE]");
  await reader.cancel();
  expect((await tape.requests[0].ended).outcome).toBe("completed");
  expect(await (await chat(await replay(), STREAM)).text()).toBe(chatStream("Hi"));
});

test("an early hang-up closes the upstream, and its take never passes for a success", async () => {
  const first = await recording((response) => response.writeHead(200, SSE).write(chunk("a") + chunk("b")));
  const reader = readerOf(await chat(first.tape, STREAM));
  await reader.until('"b"');
  await reader.cancel();
  await first.upstream.requests[0].closed;
  expect(first.tape.requests[0]).toMatchObject({ outcome: "aborted", events: 2, tokens: 2 });
  await expect((await chat(await first.replay(), STREAM)).text()).rejects.toThrow("terminated");

  const second = await recording((response) => response.writeHead(200, SSE).end(chatStream("whole")), {
    cassettes: first.cassettes,
  });
  await (await chat(second.tape, STREAM)).text();
  expect(await (await chat(await second.replay(), STREAM)).text()).toBe(chatStream("whole"));
});

test("a hang-up before the head closes the upstream, and stores nothing", async () => {
  const { tape, upstream, cassettes } = await recording(() => {});
  const controller = new AbortController();
  const pending = chat(tape, STREAM, { signal: controller.signal }).catch(() => {});
  await vi.waitFor(() => expect(upstream.requests).toHaveLength(1));
  controller.abort();
  await Promise.all([pending, upstream.requests[0].closed]);
  await tape.close();
  expect(cassetteFiles(cassettes)).toEqual([]);
});

test.each([
  ["the capture limit of 64 MB", `data: ${"x".repeat(1 << 20)}\n\n`, 70],
  ["one event passed the limit of 16 MB", "x".repeat(1 << 20), 20],
])("past %s the relay goes on, and says so", async (reason, piece, count) => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const { tape, cassettes } = await recording(
    async (response) => {
      response.writeHead(200, SSE);
      for (let sent = 0; sent < count; sent++) if (!response.write(piece)) await once(response, "drain");
      response.end();
    },
    { quiet: false },
  );
  let size = 0;
  for await (const bytes of (await post(`${tape.url}/openai/v1/endless`, {})).body) size += bytes.length;
  expect(size).toBe(piece.length * count);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining(reason));
  expect(cassetteFiles(cassettes)).toEqual([]);
  warn.mockRestore();
});

test("the recorder's key replaces the client's, and our own headers stay behind", async () => {
  const { tape, upstream } = await recording(answering("ok"), {
    env: { OPENAI_API_KEY: "from-the-environment" },
  });
  await answerOf(
    chat(tape, ask("Hi"), { headers: { "x-tokentape-fault": "coalesce", "openai-beta": "kept" } }),
  );
  const [{ headers }] = upstream.requests;
  expect(headers).toMatchObject({ authorization: "Bearer from-the-environment", "openai-beta": "kept" });
  expect(headers).not.toHaveProperty("x-tokentape-fault");
});

test("with no key anywhere, the error names the variable and nothing is sent", async () => {
  const { tape, upstream } = await recording(answering("ok"));
  expect(await answerOf(chat(tape, ask("Hi"), { headers: { authorization: "" } }))).toContain(
    "set OPENAI_API_KEY",
  );
  expect(upstream.requests).toEqual([]);
});

test("an unreachable upstream is a 502 that names it", async () => {
  const { tape, upstream } = await recording(answering("ok"));
  upstream.close();
  const response = await chat(tape, ask("Hi"));
  expect(response.status).toBe(502);
  expect(await answerOf(response)).toMatch(new RegExp(`cannot reach ${upstream.url}: .*ECONNREFUSED`));
});

test.each([
  ["", "/v1/models"],
  ["/v1", "/v1/models"],
  ["/v1/", "/v1/models"],
  ["/openai", "/openai/v1/models"],
  ["/openai/v1", "/openai/v1/models"],
])("an upstream ending in '%s' is sent %s", async (ending, path) => {
  const upstream = await startUpstream(answering("ok"));
  const { tape, replay } = await recording(() => {}, { record: "groq", upstream: upstream.url + ending });
  await (await fetch(`${tape.baseURL("groq")}/v1/models`)).text();
  expect(upstream.requests[0].url).toBe(path);
  expect(await answerOf(fetch(`${(await replay()).baseURL("groq")}/v1/models`))).toBe("ok");
});

test("a redirect is not followed, so the key cannot cross it", async () => {
  const elsewhere = await startUpstream(answering("elsewhere"));
  const { tape } = await recording((response) => response.writeHead(307, { location: elsewhere.url }).end(), {
    env: { OPENAI_API_KEY: "from-the-environment" },
  });
  expect((await chat(tape, ask("Hi"), { redirect: "manual" })).status).toBe(307);
  expect(elsewhere.requests).toEqual([]);
});

test("a redirect within the upstream brings the client back through the recorder, and replays", async () => {
  const { tape, replay } = await recording((response, { url }) => {
    if (url === "/v1/old") response.writeHead(308, { location: "/v2/new?x=1" }).end();
    else response.writeHead(200, JSON_TYPE).end(JSON.stringify({ url }));
  });
  expect(await (await post(`${tape.url}/openai/v1/old`, {})).json()).toEqual({ url: "/v2/new?x=1" });
  expect(await (await post(`${(await replay()).url}/openai/v1/old`, {})).json()).toEqual({
    url: "/v2/new?x=1",
  });
});

test("only the named providers are forwarded, and validation never overrules them", async () => {
  const { tape, upstream } = await recording(answering("accepted"), { record: "leiolai", strict: false });
  expect(await answerOf(post(`${tape.url}/v1/responses`, { unlisted: true }))).toBe("accepted");
  expect((await chat(tape, ask("Hi"))).headers.get("x-tokentape-source")).toBe("generated");
  expect(upstream.requests).toHaveLength(1);
});
