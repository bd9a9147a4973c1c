import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { GoogleGenAI } from "@google/genai";
import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { cassetteFiles, cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, JSON_TYPE, SSE, startUpstream } from "../support/upstream.js";
import { connect, recorder, startProvider, urlOf } from "../websocket/support.js";

// All made up.
const HEX = "9f86d081884c7d659a2feaa0c55ad015";
const KEY = "q7Zr41xv-9mmT0b2Lk83";

const everything = (folder) =>
  cassetteFiles(folder)
    .map((name) => name + readFileSync(join(folder, name), "utf8"))
    .join();
const said = (...texts) => ({
  model: "gpt-test",
  messages: texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content })),
});

describe("what the model wrote first", () => {
  test.each([
    '{"password":"Passwort"}',
    "password: 'required|min:8'",
    '{"token":"0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"}',
    'await login({ password: "Test1234!" })',
    `SECRET_KEY=${HEX}\nDATABASE_URL=postgres://app:s3cr3t-pw@db/shop`,
    `Authorization: Bearer ${KEY}`,
    `GITHUB_TOKEN=ghp_${"x".repeat(36)}`,
  ])("%s is stored and replayed as it was said, and so is the next turn", async (answer) => {
    const { tape, cassettes, replay } = await recording(answering(answer, `Yes: ${answer}`));
    const converse = async (server) => {
      const first = await answerOf(chat(server, said("Write it")));
      return [first, await answerOf(chat(server, said("Write it", first, `The file has ${first}`)))];
    };
    await converse(tape);
    const again = await replay();
    expect(everything(cassettes)).not.toContain("REDACTED");
    expect(await converse(again)).toEqual([answer, `Yes: ${answer}`]);
  });

  test.each(["varchar(255)", "Summer.Rain24", HEX])(
    "one test's password %s stays in another's answer",
    async (value) => {
      const { tape, replay } = await recording(answering("ok", `title ${value}`));
      await answerOf(chat(tape, ask(JSON.stringify({ password: value }))));
      await answerOf(chat(tape, ask("A column for a title")));
      expect(await answerOf(chat(await replay(), ask("A column for a title")))).toBe(`title ${value}`);
    },
  );

  test("a setting beside a secret's name in the environment stays in an answer", async () => {
    const env = { SECRET_REGION: "us-east-1", API_KEY_ZONE: "europe-west4" };
    const { tape, replay } = await recording(answering("Use us-east-1 or europe-west4"), { env });
    await answerOf(chat(tape, ask("Where?")));
    expect(await answerOf(chat(await replay({ env: {} }), ask("Where?")))).toBe(
      "Use us-east-1 or europe-west4",
    );
  });

  test("the log has the answer as it was said", async () => {
    const tape = await tapeFor({ rules: [{ reply: { text: 'password: "Test1234!"' } }] });
    await answerOf(chat(tape, ask("Write it")));
    expect(tape.requests[0].answer?.text).toBe('password: "Test1234!"');
  });
});

describe("what the client wrote", () => {
  test.each([
    ["DATABASE_PASS=«»", "k8Hw2pLq"],
    ["DB_PASSWORD_PROD=«»", "Wint3r!sHere"],
    ["API key: «»", HEX],
    ['ENV["API_TOKEN"] ||= "«»"', HEX],
    ["APP_KEY=base64:«»", HEX],
    ["CREATE LOGIN app WITH PASSWORD = N'«»'", "Summer.Rain24"],
    ["The admin password is now «».", "Summer.Rain24"],
    ["password -> «»", "Summer.Rain24"],
    ['psk="«»"', "Summer.Rain24"],
    ["bindpw «»", "Summer.Rain24"],
    ["echo «» | sudo -S ls", "Summer.Rain24"],
    ["ConvertTo-SecureString '«»' -AsPlainText", "Summer.Rain24"],
    ["htpasswd -b users ann «»", "Summer.Rain24"],
    ["ssh-keygen -t ed25519 -N '«»'", "Summer.Rain24"],
    ["Cookie: theme=dark; sessionid=«»", HEX],
    ['pass: "«»"', "hunter2x"],
    ["password: «»", "Summer.Rain24"],
    ["CREATE USER app WITH PASSWORD '«»';", "tiger lily 9"],
    ['key = os.getenv("API_KEY", "«»")', HEX],
    ["ENV API_KEY «»", HEX],
    ['const key = process.env.API_KEY || "«»";', HEX],
    ["My password is «».", "swordfish"],
    ["the password for root is «»", "c0rrect-h0rse"],
    ['Rate this. password: "«»"', "abc123"],
    ["PIN: «»", "493817"],
    ['{"password": "«»"}', "naïve pâté 7"],
    ["| password | «» |", "Tr0ub4dor&3"],
    ["**Password:** «»", "Tr0ub4dor&3"],
  ])("%s is not stored, goes back into the answer, and matches no other value", async (form, value) => {
    const answer = ["It is ", value.slice(0, 3), `${value.slice(3)} then`];
    const { tape, cassettes, replay } = await recording((response) =>
      response.writeHead(200, SSE).end(chatStream(...answer)),
    );
    const send = (server, secret) => chat(server, ask(form.replace("«»", secret), { stream: true }));
    await (await send(tape, value)).text();
    const again = await replay();
    expect(everything(cassettes).toLowerCase()).not.toContain(value.toLowerCase().slice(0, 6));
    const deltas = (await (await send(again, value)).text()).match(/(?<="content":)"(?:\\.|[^"])*"/g) ?? [];
    expect(deltas.map((text) => JSON.parse(text)).join("")).toBe(answer.join(""));
    expect((await send(again, `${value.slice(0, -1)}8`)).status).toBe(404);
  });

  test("overwriting with another password leaves the first one's recording", async () => {
    const rate = (server, password) => answerOf(chat(server, ask(`Rate this. password: "${password}"`)));
    const first = await recording(answering("strong"));
    await rate(first.tape, "Tr0ub4dor&3xyz");
    await first.tape.close();
    const { tape, replay } = await recording(answering("weak"), {
      cassettes: first.cassettes,
      overwrite: true,
    });
    expect(await rate(tape, "abc123")).toBe("weak");
    const again = await replay();
    expect([await rate(again, "Tr0ub4dor&3xyz"), await rate(again, "abc123")]).toEqual(["strong", "weak"]);
  });

  test("a value that only the model calls a password is not stored either", async () => {
    const answer = '{"password":"hunter2x"}';
    const { tape, cassettes, replay } = await recording(answering(answer));
    await answerOf(chat(tape, ask("Log in with hunter2x")));
    expect(await answerOf(chat(await replay(), ask("Log in with hunter2x")))).toBe(answer);
    expect(everything(cassettes)).not.toContain("hunter2x");
  });

  test("a password in a URL's query counts in a match, and a key in a login's field does not", async () => {
    const { tape, cassettes, replay } = await recording(answering("in"));
    const logIn = ({ url }, password, secret) =>
      post(`${url}/openai/login?password=${password}`, { client_secret: secret });
    await answerOf(logIn(tape, "hunter2x", HEX));
    const again = await replay();
    expect(everything(cassettes)).not.toMatch(/hunter2x|9f86d0/);
    expect(await answerOf(logIn(again, "hunter2x", "dummy"))).toBe("in");
    expect((await logIn(again, "hunter3x", HEX)).status).toBe(404);
  });

  test("it stays out of a later turn that the provider remembers it for", async () => {
    const { tape, cassettes, replay } = await recording((response, { json }) => {
      const [id, text] = json.previous_response_id
        ? ["resp_second", "It was Summer.Rain24"]
        : ["resp_first", "Noted"];
      const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }];
      response
        .writeHead(200, JSON_TYPE)
        .end(JSON.stringify({ id, object: "response", status: "completed", output }));
    });
    const converse = async ({ url }) => {
      const { responses } = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test" });
      const { id } = await responses.create({ model: "gpt-test", input: "password: Summer.Rain24" });
      return (await responses.create({ model: "gpt-test", input: "Which?", previous_response_id: id }))
        .output_text;
    };
    await converse(tape);
    expect(await converse(await replay())).toBe("It was Summer.Rain24");
    expect(everything(cassettes)).not.toContain("Rain24");
  });
});

test.each([
  ["a key from a header", KEY, "Say my key"],
  ["a vendor's key", `sk-proj-${HEX}`, "Say a key"],
  ["a password", KEY.toUpperCase(), `password: ${KEY.toUpperCase()}`],
])("%s that Gemini's SDK sends back delta by delta is not stored", async (_name, secret, question) => {
  const pieces = ["It is ", secret.slice(0, 9), secret.slice(9, 15), `${secret.slice(15)}.`];
  const upstream = await startUpstream((response, { json }) => {
    const texts = json.contents.length > 1 ? ["Yes"] : pieces;
    const events = texts.map((text, index) => ({
      candidates: [
        {
          content: { role: "model", parts: [{ text }] },
          ...(index === texts.length - 1 && { finishReason: "STOP" }),
        },
      ],
    }));
    response
      .writeHead(200, SSE)
      .end(events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join(""));
  });
  const converse = async ({ url }) => {
    const session = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl: `${url}/gemini` } }).chats.create({
      model: "gemini-2.5-flash",
    });
    let text = "";
    for (const message of [question, "Sure?"])
      for await (const chunk of await session.sendMessageStream({ message })) text += chunk.text ?? "";
    return text;
  };
  const cassettes = scratchFolder();
  const tape = await tapeFor({ cassettes, record: "gemini", upstream: upstream.url });
  await converse(tape);
  await tape.close();
  expect(upstream.requests[1].json.contents).toHaveLength(6);
  for (const piece of pieces.slice(1))
    expect(everything(cassettes) + JSON.stringify(tape.requests)).not.toContain(piece);
  const replayed = await converse(await tapeFor({ cassettes }));
  expect(replayed.replace(/tokentape-stand-in-\w+/, secret)).toBe(`It is ${secret}.Yes`);
});

test("on a socket too, a client's password is kept out, and the model's own is left", async () => {
  const provider = (socket) => {
    socket.send(JSON.stringify({ text: 'password: "Test1234!"' }));
    socket.on("message", (data) =>
      socket.send(JSON.stringify({ text: `Heard ${JSON.parse(String(data)).text}` })),
    );
  };
  const { tape, cassettes, replay } = await recorder({}, await startProvider(provider));
  const converse = async (server) => {
    const client = await connect(urlOf(server));
    await client.until(1);
    client.send({ type: "say", text: 'password: "Test1234!" or password: "Summer.Rain24"' });
    await client.until(2);
    await client.close();
    return client.got;
  };
  const live = await converse(tape);
  expect(await converse(await replay())).toEqual(live);
  expect(everything(cassettes)).not.toContain("Rain24");
});

test.for([
  ["a name", (server) => chat(server, said(`Use ${KEY} now`, "ok", `DB_PASSWORD=${KEY}`))],
  ["a name in another conversation", (server) => chat(server, said(`DB_PASSWORD=${KEY}`))],
  ["a header", (server) => chat(server, said("Hi"), { headers: { "x-api-key": KEY } })],
] as const)(
  "a value that %s gives away a request later leaves the earlier file, and its name",
  async ([, giveAway]) => {
    const { tape, cassettes, replay } = await recording(answering(`ok ${KEY}`, "later"));
    await answerOf(chat(tape, said(`Use ${KEY} now`)));
    expect(everything(cassettes)).toContain(KEY);
    await answerOf(giveAway(tape));
    expect(everything(cassettes)).not.toMatch(/q7Zr|9mmT/i);
    const again = await replay();
    expect([await answerOf(chat(again, said(`Use ${KEY} now`))), await answerOf(giveAway(again))]).toEqual([
      `ok ${KEY}`,
      "later",
    ]);
    expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });
  },
);

test("check finds what an earlier release stored, and passes what a model made up", async () => {
  const cassettes = scratchFolder();
  const prompts = [
    "DATABASE_PASS=k8Hw2pLq",
    `API key: ${HEX}`,
    'pass: "hunter2x"',
    "password: Summer.Rain24",
    "WITH PASSWORD 'tiger9'",
  ];
  for (const [index, prompt] of prompts.entries())
    writeFile(cassettes, `${index}.json`, cassetteOf(ask(prompt), "ok"));
  writeFile(cassettes, "made-up.json", cassetteOf(ask("Write a test"), 'password: "Test1234!"'));
  const { findings } = JSON.parse((await runCli(["check", "--json", "--cassettes", cassettes])).stdout);
  const files = findings.filter(({ kind }) => kind === "secret").map(({ file }) => basename(file));
  expect(files).toEqual(prompts.map((_prompt, index) => `${index}.json`));
});

test("patterns from the config file and from the call add up", async () => {
  const config = writeFile(scratchFolder(), "tokentape.config.json", { redact: ["patient-\\d+"] });
  const { tape, cassettes } = await recording(answering("ok"), { config, redact: ["ward-\\d+"] });
  await answerOf(chat(tape, ask("patient-123456 is in ward-77")));
  expect(everything(cassettes)).not.toMatch(/patient-1|ward-7/);
});

test("a request that a pattern takes whole still matches", async () => {
  const { tape, replay } = await recording(answering("ok"), { redact: ["a{1000,}"] });
  await answerOf(chat(tape, ask("a".repeat(70_000))));
  const again = await replay();
  expect(await answerOf(chat(again, ask("a".repeat(70_000))))).toBe("ok");
  expect((await chat(again, ask(`${"a".repeat(69_999)}b`))).status).toBe(404);
});

test("with secret-looking words anywhere, a conversation replays as it went live, and no other does", async () => {
  const values = [
    "Passwort",
    "Test1234!",
    "abc123",
    "abc124",
    HEX,
    "required",
    "user",
    "4711",
    "a b c d",
    'q"uo\\te1',
    "p%40ss&w=1",
    "gpt-test",
  ];
  const forms = [
    "password: «»",
    '{"api_key":"«»"}',
    "DB_PASS=«»",
    "just «»",
    "token = '«»'",
    "https://a:«»@db.test",
    "pin «»",
  ];
  const phrase = fc
    .tuple(fc.constantFrom(...forms), fc.constantFrom(...values))
    .map(([form, value]) => form.replace("«»", value));
  const text = fc.array(phrase, { minLength: 1, maxLength: 3 }).map((all) => all.join("\n"));
  const conversations = fc.sample(fc.array(text, { minLength: 4, maxLength: 4 }), { seed: 18, numRuns: 60 });
  const live = new Map();
  let next = "";
  const { tape, replay } = await recording((response, { json }) => {
    live.set(JSON.stringify(json.messages), next);
    answering(next)(response);
  });
  const requests = conversations.flatMap((texts) => [said(texts[0]), said(...texts.slice(0, 3))]);
  for (const [index, request] of requests.entries()) {
    next = conversations[index >> 1][index % 2 ? 3 : 1];
    if (!live.has(JSON.stringify(request.messages))) expect(await answerOf(chat(tape, request))).toBe(next);
  }
  const again = await replay();
  for (const request of [
    ...requests,
    ...fc.sample(text, { seed: 19, numRuns: 60 }).map((one) => said(one)),
  ]) {
    const response = await chat(again, request);
    const answer = response.ok ? await answerOf(response) : undefined;
    expect(answer, JSON.stringify(request.messages)).toBe(live.get(JSON.stringify(request.messages)));
  }
});
