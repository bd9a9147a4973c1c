import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { redactFrames } from "../../src/redaction/frames.js";
import { Redactor } from "../../src/redaction/redactor.js";
import { cassetteFiles } from "../support/folders.js";
import { answerOf, ask, chat, post } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, JSON_TYPE, SSE } from "../support/upstream.js";

// Made up, and with no shape that gives it away.
const KEY = "q7Zr41xv-9mmT0b2";
const SHAPED = `sk-proj-${"a1B2".repeat(10)}`;
const bearer = (key) => ({ headers: { authorization: `Bearer ${key}` } });

/** The names and contents of every file. */
function everything(folder) {
  const files = cassetteFiles(folder);
  expect(files).not.toEqual([]);
  return files.map((name) => name + readFileSync(join(folder, name), "utf8")).join();
}

test("no secret is kept, wherever it turns up, and the request still matches", async () => {
  const secrets = {
    cookie: "c00k1e-v4lue-77",
    organization: "acme-4711-corp",
    query: "qu3ry-s3cret-99",
    mine: "s3ss10n-0f-m1ne",
  };
  const { tape, cassettes, replay } = await recording((response) => {
    const message = `bad key ${KEY} of ${secrets.organization}, ${secrets.cookie}, ${secrets.mine}, ${secrets.query}`;
    response.writeHead(400, {
      ...JSON_TYPE,
      "set-cookie": `id=${secrets.cookie}; Path=/`,
      "openai-organization": secrets.organization,
      "x-echo": `was ${KEY}`,
      "x-request-id": "req_1",
    });
    response.end(JSON.stringify({ error: { message } }));
  });
  const send = ({ url }, key, query, shaped) =>
    post(`${url}/openai/v1/chat/completions?key=${query}`, ask(`${key} is mine, and\n${shaped} too`), {
      headers: { authorization: `Bearer ${key}`, cookie: `session=${secrets.mine}` },
    });
  expect(await answerOf(send(tape, KEY, secrets.query, SHAPED))).toContain(KEY);
  const log = JSON.stringify(tape.requests);
  for (const secret of [KEY, SHAPED, ...Object.values(secrets)]) {
    expect((everything(cassettes) + log).toLowerCase()).not.toContain(secret.toLowerCase());
  }

  const response = await send(await replay(), "test", "other", "none");
  const text = await response.text();
  expect(JSON.parse(text).error.message.replace(/tokentape-stand-in-\w+/g, "stand-in")).toBe(
    "bad key test of stand-in, stand-in, stand-in, other",
  );
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-length": String(text.length),
    "x-request-id": "req_1",
    "x-tokentape-source": "cassette",
  });
});

test("the place of a key does not match a longer prompt", async () => {
  const { tape, replay } = await recording(answering("ok"));
  await answerOf(chat(tape, ask(`My key is ${SHAPED}`)));
  const server = await replay();
  expect(await answerOf(chat(server, ask("My key is sk-dummy")))).toBe("ok");
  expect((await chat(server, ask("My key is lost"))).status).toBe(404);
  expect((await chat(server, ask("My key is lost, so write a poem"))).status).toBe(404);
});

test("a key that spans deltas is taken out, and the stream keeps its events", async () => {
  const pieces = ["It is ", KEY.slice(0, 4), KEY.slice(4, 9), `${KEY.slice(9)}, yes`];
  const { tape, replay } = await recording((response) =>
    response.writeHead(200, SSE).end(chatStream(...pieces)),
  );
  await (await chat(tape, ask("Key?", { stream: true }), bearer(KEY))).text();
  const replayed = await (await chat(await replay(), ask("Key?", { stream: true }))).text();
  expect(replayed.replace(/tokentape-stand-in-\w+/, "stand-in")).toBe(
    chatStream("It is ", "stand-in", "", ", yes"),
  );
});

test("a key in a tool call's arguments goes, though only the first fragment has a type", () => {
  const fragment = (call) =>
    Buffer.from(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { tool_calls: [call] } }] })}\n\n`);
  const frames = [
    fragment({ index: 0, type: "function", function: { name: "f", arguments: `{"k":"${KEY.slice(0, 5)}` } }),
    fragment({ index: 1, type: "function", function: { name: "g", arguments: "{}" } }),
    fragment({ index: 0, function: { arguments: `${KEY.slice(5)}"}` } }),
  ];
  const redacted = redactFrames(frames, Redactor.create().knowing([KEY]), false).join("");
  expect(redacted).toContain("[REDACTED:credential:");
  expect(redacted).not.toContain(KEY.slice(5));
});

test.each(["test", "placeholder", "not-needed", "sk-test-key"])(
  "the stand-in key %s damages no answer",
  async (key) => {
    const answer = `This ${key} is a task-list for scikit sk-learn-compatible-estimators, by user_name.`;
    const { tape, replay } = await recording(answering(answer), { env: { OPENAI_API_KEY: key } });
    await answerOf(chat(tape, ask(`A ${key}`), bearer(key)));
    expect(await answerOf(chat(await replay(), ask(`A ${key}`)))).toBe(answer);
  },
);

test("config adds patterns, which may take several words", async () => {
  const { tape, cassettes, replay } = await recording(answering("Dear Patient Number 12"), {
    redact: ["Patient Number \\d+"],
  });
  await answerOf(chat(tape, ask("Write to Patient Number 12 now")));
  expect(everything(cassettes).toLowerCase()).not.toContain("patient");
  const server = await replay();
  expect(await answerOf(chat(server, ask("Write to Patient Number 12 now")))).toBe("Dear Patient Number 12");
  expect((await chat(server, ask("Write to Patient Number 13 now"))).status).toBe(404);
});

test("a miss shows no secret, not even the part of one that an excerpt would hold", async () => {
  const { tape, replay } = await recording(answering("ok"));
  await answerOf(chat(tape, ask("My key is here")));
  const server = await replay();
  const message = await answerOf(
    chat(server, ask(`My key is ${"x ".repeat(60)}${SHAPED} ${KEY}`), bearer(KEY)),
  );
  expect(message).toContain("the user's words changed");
  expect(message + JSON.stringify(server.requests)).not.toMatch(/sk-proj|q7Zr/);
});

test("a key in an uploaded file or a form is not kept, and the upload still matches", async () => {
  const { tape, cassettes, replay } = await recording(answering("ok"));
  const upload = ({ url }, key) => {
    const body = new FormData();
    body.append("file", new File([Uint8Array.of(255), key], "a.bin"));
    body.append("notes", new File([`key ${key}`], `${key}.txt`));
    return answerOf(fetch(`${url}/openai/v1/files`, { method: "POST", body, ...bearer(key) }));
  };
  await upload(tape, KEY);
  await answerOf(
    post(`${tape.url}/openai/token`, "a=1&client_secret=f0rm-s3cret", {
      headers: { "content-type": "text/plain" },
    }),
  );
  expect(everything(cassettes)).not.toMatch(/q7Zr|f0rm/);
  expect(everything(cassettes)).toContain(Buffer.from("\xff[REDACTED:c", "latin1").toString("base64"));
  expect(await upload(await replay(), "test")).toBe("ok");
});

test("an agent that reads a .env stores none of it, says so, and replays with the same values", async () => {
  const env = (password) => `DB_URL=postgres://app:${password}@db/shop\nSLACK_BOT_TOKEN=${KEY}\nREGION=eu`;
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { tape, cassettes, replay } = await recording(
    (response) => response.writeHead(200, SSE).end(chatStream("It is hun", "ter2x", ".")),
    { quiet: false },
  );
  const send = async (server, password) => (await chat(server, ask(env(password), { stream: true }))).text();
  await send(tape, "hunter2x");
  expect(everything(cassettes)).not.toMatch(/ter2x|q7Zr/);
  expect(warn.mock.calls.join()).toContain("1 password, 1 token");
  const again = await replay();
  expect(await send(again, "hunter2x")).toBe(chatStream("It is hunter2x", "", "."));
  expect(await send(again, "s3same")).toContain("cassette_miss");
});

test("a value that the field beside it names leaves a response", async () => {
  const env = [
    { name: "DB_PASSWORD", value: 'hunter2-"xyz9' },
    { value: KEY, key: "x-api-key" },
    { name: "password", value: 84930211 },
    { name: "PORT", value: 54320000 },
  ];
  const { tape, cassettes, replay } = await recording((response) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ env }, null, 2)),
  );
  const read = async ({ url }) => (await (await post(`${url}/openai/app`, {})).json()).env;
  expect(await read(tape)).toEqual(env);
  expect(everything(cassettes)).not.toMatch(new RegExp(`hunter2|xyz9|${KEY}|84930211`));
  const standIn = expect.stringContaining("stand-in");
  expect((await read(await replay())).map(({ value }) => value)).toEqual([
    standIn,
    standIn,
    expect.any(Number),
    54320000,
  ]);
});
