import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { cassetteOf, readCassettes, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { JSON_TYPE, SSE } from "../support/upstream.js";
import { connect, recorder, startProvider, urlOf } from "../websocket/support.js";

const PIN = 84930211;
const STAND_IN = /^990099007\d+$/;
const ORDINARY = {
  max_tokens: 100000000,
  id: 73920184,
  created: 1700000000,
  token: 128000,
  min_password: 12,
};
const stored = (cassettes) => JSON.stringify(readCassettes(cassettes));
const sending = (body) => (response) => response.writeHead(200, JSON_TYPE).end(JSON.stringify(body));

/** Calls `login` with the password, in Chat. A stream splits it over two deltas. */
function callingLogin(response, { json }) {
  const [start, rest] = ['{"user":73920184,"password":8493', "0211}"];
  const call = (text) => ({
    index: 0,
    id: "call_1",
    type: "function",
    function: { name: "login", arguments: text },
  });
  const choices = (choice) => ({ id: "chatcmpl-1", choices: [{ index: 0, ...choice }] });
  if (!json.stream) {
    const message = { role: "assistant", tool_calls: [call(start + rest)] };
    return sending(choices({ message, finish_reason: "tool_calls" }))(response);
  }
  const events = [
    choices({ delta: { role: "assistant", tool_calls: [call(start)] } }),
    choices({ delta: { tool_calls: [{ index: 0, function: { arguments: rest } }] } }),
    choices({ delta: {}, finish_reason: "tool_calls" }),
  ].map((event) => JSON.stringify(event));
  response.writeHead(200, SSE).end([...events, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
}

async function argumentsOf(pending) {
  const texts = (await (await pending).text()).match(/(?<="arguments":)"(?:\\.|[^"])*"/g);
  return JSON.parse(texts.map((text) => JSON.parse(text)).join(""));
}

test.for(["4711", `${PIN}`, "84930211849302118493"])(
  "the password %s leaves a request, which still matches among many",
  async (digits) => {
    const { tape, cassettes, replay } = await recording(answering("0", "1", "2", "3", "4"));
    const send = (server, user, password = digits) =>
      answerOf(
        chat(
          server,
          JSON.stringify(ask("Hi", { password: 0, user_no: user, ...ORDINARY })).replace(
            ":0",
            `:${password}`,
          ),
        ),
      );
    for (const user of [0, 1, 2, 3, 4]) await send(tape, user + 1);
    for (const { request } of readCassettes(cassettes))
      expect(request.body).toMatchObject({ ...ORDINARY, password: expect.stringContaining("[REDACTED") });
    expect(tape.requests[0].request.body).toMatchObject({ password: expect.stringContaining("[REDACTED") });
    const again = await replay({ strict: true });
    expect([await send(again, 3), await send(again, 4)]).toEqual(["2", "3"]);
    expect(await send(again, 4, "55512345")).toMatch(/`password` changed/);
    expect(await send(again, 9)).toMatch(/`user_no` changed/);
  },
);

test.for([false, true])(
  "a password leaves a call's arguments, which stay JSON (stream: %s)",
  async (stream) => {
    const { tape, cassettes, replay } = await recording(callingLogin);
    const [told, untold] = [`My password is ${PIN}`, "Make one up"].map((text) => ask(text, { stream }));
    await argumentsOf(chat(tape, told));
    expect(stored(cassettes)).not.toMatch(/8493[^\d.]|84930211/);
    await argumentsOf(chat(tape, untold));
    const again = await replay({ strict: true });
    for (const body of [told, untold])
      expect(await argumentsOf(chat(again, body))).toEqual({ user: 73920184, password: PIN });
    expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });
  },
);

test("a secret number in a response replays as a number, which is never sent live", async () => {
  const { tape, cassettes, replay } = await recording(sending({ api_key: PIN, keys: [1, PIN], ...ORDINARY }));
  const issue = async ({ url }) => (await post(`${url}/openai/keys`, {})).json();
  expect(await issue(tape)).toMatchObject({ api_key: PIN });
  expect(stored(cassettes)).not.toContain(PIN);
  const { api_key, ...rest } = await issue(await replay({ strict: true }));
  expect(JSON.stringify(api_key)).toMatch(STAND_IN);
  expect(rest).toEqual({ keys: [1, api_key], ...ORDINARY });
  expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });

  const live = await recording(answering("sent"));
  expect(await answerOf(chat(live.tape, ask("Hi", { api_key })))).toContain("stand-in");
});

test("a secret number leaves a WebSocket's messages, which still match", async () => {
  const welcoming = (socket) => socket.on("message", () => socket.send("welcome"));
  const { tape, cassettes, replay } = await recorder({}, await startProvider(welcoming));
  const logIn = async (server) => {
    const client = await connect(urlOf(server));
    client.send({ type: "login", password: PIN, ...ORDINARY });
    await client.until(1);
    await client.close();
    return client.got;
  };
  await logIn(tape);
  expect(stored(cassettes) + JSON.stringify(tape.requests)).not.toContain(PIN);
  expect(await logIn(await replay())).toEqual(["welcome"]);
});

test("check finds a secret number in an older cassette, and mends it", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "old.json", cassetteOf(ask("Hi", { password: PIN }), "Hello"));
  expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({
    stdout: expect.stringContaining("request.body.password"),
  });
  await runCli(["check", "--fix", "--cassettes", cassettes]);
  expect(stored(cassettes)).not.toContain(PIN);
});

test("the client gets its own number back where a response repeats it", async () => {
  const { tape, cassettes, replay } = await recording(sending({ input: { password: PIN } }));
  const logIn = async ({ url }, password) => (await post(`${url}/openai/login`, { password })).json();
  await logIn(tape, PIN);
  expect(stored(cassettes)).not.toContain(PIN);
  const again = await replay({ strict: true });
  expect(await logIn(again, PIN)).toEqual({ input: { password: PIN } });
  expect(await logIn(again, 55512345)).toHaveProperty("error.code", "cassette_miss");
});
