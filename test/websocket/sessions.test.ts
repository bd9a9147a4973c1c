import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteFiles, readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { caughtUp, tapeFor } from "../support/http.js";
import { AUDIO, connect, converse, REALTIME, realtime, recorder, startProvider, urlOf } from "./support.js";

const KEY = `sk-proj-${"Zx9Qw3Er7Ty1Ui5Op".repeat(3)}`;
const OTHER_KEY = `sk-proj-${"Lk8Jh2Gf6Ds4Aq0Mn".repeat(3)}`;

async function recorded(options = {}) {
  const { tape, replay } = await recorder();
  const live = await converse(urlOf(tape));
  return { live, tape: await replay(options) };
}

describe("record and replay", () => {
  test("a session replays byte for byte, with its subprotocol and its close", async () => {
    const { tape, replay, cassettes } = await recorder();
    const live = await converse(urlOf(tape), "héllo", { protocols: ["realtime"] });
    expect(live).toMatchObject({ closure: { code: 4001, reason: "done ✓" }, protocol: "realtime" });
    expect(live.got.at(-1)).toEqual(Buffer.concat([AUDIO, AUDIO]));
    const again = await replay();
    expect(await converse(urlOf(again), "héllo", { protocols: ["realtime"] })).toEqual(live);
    const [{ request, takes }] = readCassettes(cassettes);
    expect(request).toMatchObject({ method: "GET", path: "/v1/realtime", upgrade: "websocket" });
    expect(takes[0]).toMatchObject({ status: 101, headers: {}, socket: { close: { by: "server" } } });

    const entry = await again.requests[0].ended;
    expect(entry).toMatchObject({ source: "cassette", status: 101, events: 6, outcome: "completed" });
    expect(entry.socket.messages.map(([, from]) => from[0]).join("")).toBe("sccsssscsc");
    await again.verify();
    await expect(connect(urlOf(again))).rejects.toMatchObject({
      body: expect.stringContaining("subprotocol realtime"),
    });
  });

  test("any messages replay as they were", async () => {
    const message = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.json(),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    );
    const messages = [
      "",
      Buffer.alloc(0),
      Buffer.alloc(200_000, 200),
      ...fc.sample(message, { seed: 5, numRuns: 200 }),
    ];
    const echo = (socket) => socket.on("message", (data, binary) => socket.send(data, { binary }));
    const { tape, replay } = await recorder({}, await startProvider(echo));
    const run = async (server) => {
      const client = await connect(urlOf(server));
      for (const one of messages) client.socket.send(one);
      expect(await client.until(messages.length)).toEqual(messages);
      await client.close();
    };
    await run(tape);
    await run(await replay());
  });

  test("the client's close goes on to the provider, and is stored", async () => {
    const { tape, cassettes, closes } = await recorder();
    await (await connect(urlOf(tape))).close(4100);
    await tape.close();
    await vi.waitFor(() => expect(closes).toEqual([4100]));
    expect(readCassettes(cassettes)[0].takes[0].socket.close).toMatchObject({ by: "client", code: 4100 });
  });

  test("a reply waits for its message, and then keeps its pace", async () => {
    const cassettes = scratchFolder();
    const messages = [
      [5000, "client", '"go"'],
      [5100, "server", "one"],
      [5400, "server", "two"],
    ];
    writeFile(cassettes, "paced.json", {
      version: 2,
      request: { provider: "openai", method: "GET", path: "/paced", upgrade: "websocket" },
      takes: [{ status: 101, headers: {}, headersAt: 0, ending: "finish", frames: [], socket: { messages } }],
    });
    const clock = manualClock();
    const tape = await tapeFor({ cassettes, clock, speed: 1 });
    const client = await connect(urlOf(tape, "/paced"));
    const eventsAfter = async (milliseconds) => {
      clock.advance(milliseconds);
      await caughtUp(tape);
      return tape.requests[0].events;
    };
    expect(await eventsAfter(60_000)).toBe(0);
    client.send("go");
    await vi.waitFor(() => expect(tape.requests[0].socket.messages).toHaveLength(1));
    await eventsAfter(0);
    expect([
      await eventsAfter(99),
      await eventsAfter(1),
      await eventsAfter(299),
      await eventsAfter(1),
    ]).toEqual([0, 1, 1, 2]);
  });

  test("sessions at one URL are told apart by their messages, in any order", async () => {
    const { tape, replay } = await recorder();
    const live = [await converse(urlOf(tape), "first"), await converse(urlOf(tape), "second")];
    const again = await replay();
    expect([await converse(urlOf(again), "first"), await converse(urlOf(again), "second")]).toEqual(live);
    const alone = await converse(urlOf(again.scope("alone")), "second");
    expect(alone.got.slice(1)).toEqual(live[1].got.slice(1));
  });

  test("recording again replaces the same conversation, and keeps the others", async () => {
    const provider = await startProvider();
    const first = await recorder({}, provider);
    for (const said of ["one", "two"]) await converse(urlOf(first.tape), said);
    await first.tape.close();
    await sleep(5);
    const { cassettes } = first;
    const second = await recorder({ cassettes }, provider);
    for (const said of ["two", "three"]) await converse(urlOf(second.tape), said);
    await second.tape.close();
    const greetings = readCassettes(cassettes)[0].takes.map(
      ({ socket }) => /sess_\d/.exec(socket.messages[0][2])[0],
    );
    expect(greetings).toEqual(["sess_1", "sess_3", "sess_4"]);
  });

  test("a refused handshake is relayed and replayed, and a broken session is not stored", async () => {
    const verifyClient = ({ req }, done) => done(req.url === REALTIME, 400, "No such model");
    const { tape, replay, cassettes } = await recorder({}, await startProvider(realtime, { verifyClient }));
    const refusal = { status: 400, body: "No such model" };
    await expect(connect(urlOf(tape, "/v1/other"))).rejects.toMatchObject(refusal);
    const client = await connect(urlOf(tape));
    client.send({ type: "break" });
    expect((await client.closed).code).toBe(1006);
    await expect(connect(urlOf(await replay(), "/v1/other"))).rejects.toMatchObject(refusal);
    expect(cassetteFiles(cassettes)).toHaveLength(1);
  });

  test("a provider that cannot be reached is a 502", async () => {
    const provider = await startProvider(realtime, {
      verifyClient: ({ req }, _done) => req.socket.destroy(),
    });
    const { tape } = await recorder({}, provider);
    await expect(connect(urlOf(tape))).rejects.toMatchObject({ status: 502 });
  });
});

describe("matching", () => {
  test("another message is a miss that explains itself and fails the verdict", async () => {
    const { tape } = await recorded();
    const { got, closure } = await converse(urlOf(tape), "goodbye");
    expect(closure.code).toBe(1008);
    expect(JSON.parse(got[1])).toMatchObject({ type: "error", error: { code: "cassette_miss" } });
    expect(got[1]).toMatch(/message 2 on the WebSocket.*`text` changed.+hello.+goodbye/);
    expect(tape.requests[0].source).toBe("miss");
    await expect(async () => tape.verify()).rejects.toThrow("goodbye");
  });

  test("a damaged session is a miss that names the field", async () => {
    const { tape, replay, cassettes } = await recorder();
    await converse(urlOf(tape));
    await tape.close();
    const [file] = cassetteFiles(cassettes);
    writeFile(
      cassettes,
      file,
      readFileSync(join(cassettes, file), "utf8").replace('"server", "{', '"nobody", "{'),
    );
    const refused = connect(urlOf(await replay()));
    await expect(refused).rejects.toMatchObject({
      status: 404,
      body: expect.stringMatching(/unreadable.*socket\.messages/),
    });
  });

  test("a URL with no session is a 404", async () => {
    const { tape } = await recorded();
    const refused = connect(urlOf(tape, "/v1/realtime?model=other"));
    await expect(refused).rejects.toMatchObject({
      status: 404,
      body: expect.stringContaining("query.model"),
    });
  });

  test("event ids, masked text and secrets take the client's values", async () => {
    const match = { mask: ["uuid"] };
    const { tape, replay, cassettes } = await recorder({ match });
    const run = async (server, id, key) => {
      const client = await connect(urlOf(server));
      const said = `my ${key} ${crypto.randomUUID()}`;
      client.send({ type: "wrong", event_id: id });
      client.send({ type: "response.create", text: said });
      const [, error, ...rest] = (await client.until(6)).map((one) => JSON.parse(one));
      expect(error.error.event_id).toBe(id);
      expect(rest.map(({ delta = "" }) => delta).join("")).toBe(`You said ${said}`);
      await client.close();
    };
    await run(tape, "a", KEY);
    await run(await replay({ match }), "b", OTHER_KEY);
    expect(JSON.stringify(readCassettes(cassettes))).not.toContain(KEY.slice(10, 24));
  });
});

describe("keys", () => {
  test.for([
    [
      "a header",
      "",
      { headers: { authorization: `Bearer ${OTHER_KEY}` } },
      ({ headers }) => headers.authorization,
    ],
    ["the query", `&api-key=${OTHER_KEY}`, {}, ({ url }) => url],
    [
      "a subprotocol",
      "",
      { protocols: ["realtime", `openai-insecure-api-key.${OTHER_KEY}`] },
      ({ headers }) => headers["sec-websocket-protocol"],
    ],
    [
      "a token subprotocol",
      "",
      { protocols: ["token", OTHER_KEY] },
      ({ headers }) => headers["sec-websocket-protocol"],
    ],
  ] as const)(
    "one in %s is swapped for the recorder's, and never stored",
    async ([, query, options, placeIn]) => {
      const { tape, replay, cassettes, handshakes } = await recorder({ env: { OPENAI_API_KEY: KEY } });
      const live = await converse(urlOf(tape) + query, "hi", options);
      expect(placeIn(handshakes[0])).toContain(KEY);
      expect(JSON.stringify([handshakes[0].url, handshakes[0].headers, tape.requests])).not.toContain(
        OTHER_KEY,
      );
      expect(await converse(urlOf(await replay()) + query, "hi", options)).toEqual(live);
      expect(JSON.stringify(readCassettes(cassettes))).not.toContain("sk-proj");
    },
  );

  test("a key in a subprotocol names a scope", async () => {
    const { tape } = await recorder({ env: { OPENAI_API_KEY: KEY } });
    const scope = tape.scope("mine");
    await converse(urlOf(tape), "hello", {
      protocols: ["realtime", "openai-insecure-api-key.tokentape-scope-mine"],
    });
    expect(scope.requests).toMatchObject([{ status: 101 }]);
  });
});

describe("faults", () => {
  const pick =
    (...indexes) =>
    (got) =>
      indexes.map((index) => got[index]);
  test.for([
    [{ type: "disconnect", after: 3 }, pick(0, 1, 2), 1006],
    [{ type: "reset", after: 3 }, pick(0, 1, 2), 1006],
    [{ type: "truncate", after: 3 }, pick(0, 1, 2), 1000],
    [{ type: "error", after: 2 }, (got) => [got[0], got[1], expect.stringMatching(/^{"type":"error"/)], 1000],
    [{ type: "stall", after: 2, ms: 20 }, (got) => got, 4001],
    [{ type: "delay", ms: 20 }, (got) => got, 4001],
    [{ type: "swap", after: 1 }, pick(0, 2, 1, 3, 4, 5), 4001],
    [{ type: "duplicate", after: 5 }, pick(0, 1, 2, 3, 4, 5, 5), 4001],
    [
      { type: "insert", after: 5, raw: "/w==", encoding: "base64" },
      (got) => got.toSpliced(5, 0, Buffer.of(255)),
      4001,
    ],
    [{ type: "malformed", after: 1 }, (got) => got.with(1, got[1].slice(0, got[1].length / 2)), 4001],
  ] as const)("%j", async ([fault, expected, code]) => {
    const { tape, live } = await recorded();
    tape.fail(fault);
    const { got, closure } = await converse(urlOf(tape));
    expect({ got, code: closure.code }).toEqual({ got: expected(live.got), code });
    await tape.verify();
    expect(await converse(urlOf(tape))).toEqual(live);
  });

  test("a status turns the handshake down, and a live session can be struck", async () => {
    const { tape, handshakes } = await recorder();
    tape.fail({ type: "status", status: 429, retryAfterMs: 1000 });
    await expect(connect(urlOf(tape))).rejects.toMatchObject({
      status: 429,
      headers: { "retry-after": "1" },
    });
    expect(handshakes).toHaveLength(0);
    tape.fail({ type: "disconnect", after: 2 });
    expect(await converse(urlOf(tape))).toMatchObject({ got: { length: 2 }, closure: { code: 1006 } });
  });

  test.for(["disconnect", "truncate", "error"])(
    "a live session that %s ended is not stored",
    async (type) => {
      const { tape, cassettes } = await recorder();
      tape.fail({ type, after: 2 });
      await converse(urlOf(tape));
      await tape.close();
      expect(cassetteFiles(cassettes)).toEqual([]);
    },
  );

  test.for(["cut", "split", "coalesce", "reframe", "length"])(
    "%s waits in the queue, and is refused in a header",
    async (type) => {
      const { tape, live } = await recorded();
      tape.fail({ type });
      expect(await converse(urlOf(tape))).toEqual(live);
      await expect(async () => tape.verify()).rejects.toThrow("No request met the fault");
      const headers = { "x-tokentape-fault": JSON.stringify({ type }) };
      await expect(connect(urlOf(tape), { headers })).rejects.toMatchObject({ status: 400 });
    },
  );
});
