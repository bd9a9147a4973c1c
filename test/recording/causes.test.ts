import { expect, test, vi } from "vitest";
import { runCli } from "../support/cli.js";
import { manualClock } from "../support/clock.js";
import { readCassettes } from "../support/folders.js";
import { caughtUp, post, readerOf } from "../support/http.js";
import { recording } from "../support/recording.js";
import { JSON_TYPE, SSE } from "../support/upstream.js";

/** A made-up protocol: a stream that echoes what is pushed to it, until it is told "end". */
function sessionProvider() {
  const session = {};
  return (response, { url, json }) => {
    if (url === "/talk") {
      session.stream = response.writeHead(200, SSE);
      session.stream.write('data: {"sessionId":"talk-42"}\n\n');
      return;
    }
    if (json.fail) return response.writeHead(503).end();
    response.writeHead(200, JSON_TYPE).end("{}");
    if (json.text === "end") session.stream.end("data: bye\n\n");
    else session.stream.write(`data: heard ${json.text}\n\n`);
  };
}

const push = async ({ url }, path, body) => (await post(`${url}/openai${path}`, body)).text();

async function open({ url }) {
  const reader = readerOf(await post(`${url}/openai/talk`, {}));
  await reader.until("talk-42");
  return reader;
}

test("a session replays with its causes in order, each in its own scope", async () => {
  const { tape, replay } = await recording(sessionProvider());
  const live = await open(tape);
  await push(tape, "/talk/talk-42/push", { text: "one" });
  await live.until("heard one");
  await push(tape, "/push", { session: "talk-42", text: "end" });
  const whole = await live.until(undefined);

  const server = await replay();
  const reader = await open(server);
  const heard = reader.until("heard one");
  await push(server.scope(), "/talk/talk-42/push", { text: "one" });
  await push(server, "/talk/talk-42/push", { text: "never recorded" });
  await caughtUp(server);
  expect(server.requests[0].events).toBe(1);
  await push(server, "/talk/talk-42/push", { text: "one" });
  expect(await heard).not.toContain("bye");
  await push(server, "/push", { session: "talk-42", text: "end" });
  expect(await reader.until(undefined)).toBe(whole);
});

test("requests that only overlapped, failed or came from another scope are not waited for", async () => {
  const { tape, cassettes, replay } = await recording(sessionProvider());
  const live = await open(tape);
  await push(tape, "/push", { text: "unrelated" });
  await push(tape, "/push", { session: "talk-42", fail: true });
  await push(tape.scope(), "/push", { session: "talk-42", text: "end" });
  const whole = await live.until(undefined);
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain("waitFor");
  expect(await (await open(await replay())).until(undefined)).toBe(whole);
});

test.each([
  [
    "a format that we know",
    "/v1/chat/completions",
    "/v1/chat/completions",
    { messages: [{ tool_call_id: "call_0" }] },
  ],
  ["any other", "/agent", "/agent", { history: [{ id: "call_0" }] }],
  ["a protocol with an endpoint for results", "/agent", "/results", { id: "call_0" }],
])("an agent that names call_0 in %s does not hold another's stream", async (_name, start, path, body) => {
  const streams = [];
  const { tape, cassettes } = await recording((response, { json }) => {
    if (!json.agent) return response.writeHead(200, JSON_TYPE).end("{}");
    streams.push(response.writeHead(200, SSE));
    response.write('data: {"id":"call_0"}\n\n');
  });
  const begin = async (agent) => {
    const reader = readerOf(await post(`${tape.url}/openai${start}`, { agent }));
    await reader.until("call_0");
    return reader;
  };
  const readers = [await begin("slow")];
  // Where a result has an endpoint of its own, only the other stream shows that the id is not the slow one's.
  if (path !== start) readers.push(await begin("quick"));
  streams[1]?.end();
  await readers[1]?.until(undefined);
  await push(tape, path, body);
  streams[0].end();
  await readers[0].until(undefined);
  expect(JSON.stringify(readCassettes(cassettes))).not.toContain("waitFor");
});

test("a held stream says what it waits for, and fails the verdict, also once its client has left", async () => {
  const { tape, replay } = await recording(sessionProvider());
  const live = await open(tape);
  await push(tape, "/push", { session: "talk-42", text: "end" });
  await live.until(undefined);

  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const clock = manualClock();
  const server = await replay({ clock, quiet: false });
  const waiting = /openai\.talk.*is held until POST \/push comes/;
  const [fed, starved] = [server.scope(), server.scope()];
  const readers = [await open(fed), await open(starved)];
  await push(fed, "/push", { session: "talk-42", text: "end" });
  await readers[0].until(undefined);
  await fed.verify();
  expect(warn).not.toHaveBeenCalled();

  clock.advance(2000);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(waiting));
  await expect(async () => starved.verify()).rejects.toThrow(waiting);
  await readers[1].cancel();
  await starved.requests[0].ended;
  await expect(async () => starved.verify()).rejects.toThrow(waiting);
  warn.mockRestore();
});

test("a strict run whose command leaves a stream held exits with 1, and says why", async () => {
  const { tape, cassettes } = await recording(sessionProvider());
  const live = await open(tape);
  await push(tape, "/push", { session: "talk-42", text: "end" });
  await live.until(undefined);
  const code = `fetch(new URL("../talk", process.env.OPENAI_BASE_URL + "/"), { method: "POST", body: "{}" })
    .then(({ body }) => body.getReader().read()).then(() => process.exit(0))`;
  const flags = ["--strict", "--speed", "max", "--port", "0", "--cassettes", cassettes];
  const { status, stderr } = await runCli(["serve", ...flags, "--", process.execPath, "-e", code]);
  expect(stderr).toContain("is held until POST /push comes");
  expect(status).toBe(1);
});
