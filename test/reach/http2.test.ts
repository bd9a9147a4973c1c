import { once } from "node:events";
import { connect, constants } from "node:http2";
import { connect as connectTcp } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/folders.js";
import { ask, chat, tapeFor } from "../support/http.js";
import { JSON_TYPE, startUpstream } from "../support/upstream.js";

function sessionWith({ url }) {
  const session = connect(new URL(url).origin).on("error", () => {});
  onTestFinished(() => session.destroy());
  return session;
}

function send(session, path, body, headers = {}) {
  const head = { ":method": body ? "POST" : "GET", ":path": path, authorization: "Bearer test", ...headers };
  const stream = session.request(head);
  if (body) stream.end(JSON.stringify(body));
  const result = { text: "", headers: {}, error: undefined };
  stream.setEncoding("utf8");
  stream.on("response", (received) => Object.assign(result.headers, received));
  stream.on("data", (piece) => (result.text += piece));
  stream.on("error", (error) => (result.error = error.code));
  const done = new Promise((resolve) =>
    stream.on("close", () => resolve({ ...result, code: stream.rstCode })),
  );
  return Object.assign(done, { stream });
}

const CHAT = "/openai/v1/chat/completions";
const STREAMED = ask("Hi", { stream: true });

test("a stream is the same over HTTP/2 as over HTTP/1.1, on one port", async () => {
  const tape = await tapeFor();
  const [one, other] = [tape.scope(), tape.scope()];
  const { text, headers } = await send(sessionWith(tape), `/s/${one.name}${CHAT}`, STREAMED);
  const withoutIds = (body) => body.replace(/"(?:id|created)":[^,]+/g, "");
  expect(headers).toMatchObject({ ":status": 200, "x-tokentape-source": "generated" });
  expect(withoutIds(text)).toBe(withoutIds(await (await chat(other, STREAMED)).text()));
  expect((await one.requests[0].ended).outcome).toBe("completed");
});

test("bodies far above the flow-control window pass both ways", async () => {
  const tape = await tapeFor();
  const long = "word ".repeat(60_000);
  tape.reply(long);
  const { text } = await send(sessionWith(tape), CHAT, ask(long));
  expect(JSON.parse(text).choices[0].message.content).toBe(long);
  expect((await tape.requests[0].ended).outcome).toBe("completed");
});

describe.for(["disconnect", "reset"])("%s", (type) => {
  test("is an error on that stream, after its events, and spares the connection's other streams", async () => {
    const tape = await tapeFor();
    const session = sessionWith(tape);
    const fault = (value) => ({ "x-tokentape-fault": JSON.stringify(value) });
    const [broken, spared] = await Promise.all([
      send(session, CHAT, STREAMED, fault({ type, after: 3 })),
      send(session, CHAT, STREAMED, fault({ type: "stall", after: 1, ms: 200 })),
    ]);
    expect(broken).toMatchObject({ error: "ERR_HTTP2_STREAM_ERROR", code: constants.NGHTTP2_INTERNAL_ERROR });
    expect(broken.text.match(/^data:/gm)).toHaveLength(3);
    expect(spared.text).toMatch(/\[DONE\]\n\n$/);
  });
});

test("a client that cancels its stream is logged as having left", async () => {
  const tape = await tapeFor();
  tape.fail({ type: "stall", after: 1, ms: 60_000 });
  const { stream } = send(sessionWith(tape), CHAT, STREAMED);
  await once(stream, "data");
  stream.close(constants.NGHTTP2_CANCEL);
  expect((await tape.requests[0].ended).outcome).not.toBe("completed");
});

test("it is recorded without HTTP/2's own headers, and replays over HTTP/1.1", async () => {
  const upstream = await startUpstream((response) => response.writeHead(200, JSON_TYPE).end('{"ok":1}'));
  const cassettes = scratchFolder();
  const recorder = await tapeFor({ cassettes, record: "openai", upstream: upstream.url });
  expect((await send(sessionWith(recorder), CHAT, ask("Hi"), JSON_TYPE)).text).toBe('{"ok":1}');
  await recorder.close();
  expect(await (await chat(await tapeFor({ cassettes }), ask("Hi"))).text()).toBe('{"ok":1}');
});

test("the guards hold, and the control API says what it speaks", async () => {
  const session = sessionWith(await tapeFor());
  const statusOf = async (...request) => (await send(session, ...request)).headers[":status"];
  expect(await statusOf(CHAT, ask("Hi"), { origin: "https://elsewhere.test" })).toBe(403);
  expect(await statusOf("/_tokentape/health")).toBe(200);
  expect(await statusOf("/_tokentape/requests")).toBe(505);
  expect(await statusOf("/openai/v1/models", undefined, { ":method": "HEAD" })).toBeGreaterThan(0);
});

test("closing ends HTTP/2 sessions, and connections that have sent nothing or nonsense", async () => {
  const tape = await tapeFor();
  const session = sessionWith(tape);
  await send(session, "/_tokentape/health");
  const sockets = ["", "PRI nonsense, and more of it than a preface"].map((first) => {
    const socket = connectTcp(Number(new URL(tape.url).port), "127.0.0.1").on("error", () => {});
    socket.resume().write(first);
    return socket;
  });
  const closed = [session, ...sockets].map((each) => new Promise((resolve) => each.on("close", resolve)));
  expect((await chat(tape, ask("Hi"))).status).toBe(200);
  await tape.close();
  await Promise.all(closed);
});
