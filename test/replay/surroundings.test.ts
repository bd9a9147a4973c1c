import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import fc from "fast-check";
import OpenAI from "openai";
import { afterEach, describe, expect, test, vi } from "vitest";
import { cassetteFiles, scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { chatStream, chunk, SSE } from "../support/upstream.js";
import { MISS } from "./support.js";

const say = (tape, text) => answerOf(chat(tape, ask(text)));
const on = (day) => vi.useFakeTimers({ toFake: ["Date"], now: new Date(`${day}T12:00:00`) });
const stored = (folder) => cassetteFiles(folder).map((name) => readFileSync(join(folder, name), "utf8"));

afterEach(() => vi.useRealTimers());

/** Records `reply` through an emulated provider, and gives a strict server with the cassettes. */
async function recorded(name, reply, send) {
  const provider = (await tapeFor({ speed: "max" })).reply(reply);
  const cassettes = scratchFolder();
  const tape = await tapeFor({ cassettes, record: name, upstream: `${provider.url}/${name}` });
  const live = await send(tape);
  await tape.close();
  return { live, again: await tapeFor({ cassettes, strict: true, speed: "max" }) };
}

/** The arguments of a streamed call, as a client in the folder `sent` gets them. `undefined` for a miss. */
async function callIn(sent, folder, input) {
  const send = async ({ url }, cwd = folder) => {
    const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test", maxRetries: 0 });
    const tools = [{ type: "function", function: { name: "act" } }];
    const body = ask(`Working directory: ${cwd}`, { tools });
    const { choices } = await client.chat.completions.stream(body).finalChatCompletion();
    const [{ id, function: call }] = choices[0].message.tool_calls;
    // The next turn must match too, with the call as this client got it.
    body.messages.push(
      {
        role: "assistant",
        tool_calls: [{ id, type: "function", function: { name: "act", arguments: call.arguments } }],
      },
      { role: "tool", tool_call_id: id, content: `Done in ${cwd}${cwd.includes("\\") ? "\\" : "/"}src` },
    );
    await client.chat.completions.create(body);
    return JSON.parse(call.arguments);
  };
  const { again } = await recorded("openai", { toolCalls: [{ name: "act", arguments: input }] }, send);
  return send(again, sent).catch((error) => {
    expect([error.status, error.message]).toEqual([404, expect.stringMatching(/its answer (has|names)/)]);
  });
}

describe("the day", () => {
  test("that a question is about is no variable, though it was today", async () => {
    on("2027-01-04");
    const first = await recording(answering("2027-01-04 is a Monday."));
    await say(first.tape, "What weekday is 2027-01-04?");
    on("2027-03-10");
    expect(await say(await first.replay(), "What weekday is 2027-03-10?")).toMatch(MISS);
    const { tape, cassettes } = await recording(answering("2027-03-10 is a Wednesday."), {
      cassettes: first.cassettes,
    });
    expect(await say(tape, "What weekday is 2027-03-10?")).toBe("2027-03-10 is a Wednesday.");
    await tape.close();
    expect(stored(cassettes).join()).toMatch(/2027-03-10 is a Wednesday/);
  });

  test("that is called today's may differ, and the answer stays as it was said", async () => {
    const booking = "In 2027-01-04, out 2027-01-07.";
    on("2027-01-04");
    const { tape, replay } = await recording(answering(booking));
    await say(tape, "Today is 2027-01-04. Book 3 nights.");
    on("2027-03-10");
    expect(await say(await replay(), "Today is 2027-03-10. Book 3 nights.")).toBe(booking);
  });

  test("may not differ where the same request also asks about it", async () => {
    on("2027-01-04");
    const { tape, replay } = await recording(answering("Monday"));
    await say(tape, "Today is 2027-01-04. What weekday is 2027-01-04?");
    on("2027-03-10");
    expect(await say(await replay(), "Today is 2027-03-10. What weekday is 2027-03-10?")).toMatch(MISS);
  });
});

test("a signed block keeps its day and its folder, and the next turn matches with it", async () => {
  const thinking = "It is 2027-01-04, and I am in /srv/shop.";
  const converse = async ({ url }, day = "2027-01-04", folder = "/srv/shop") => {
    const client = new Anthropic({ baseURL: `${url}/anthropic`, apiKey: "test", maxRetries: 0 });
    const messages = [{ role: "user", content: `Today is ${day}. cwd: ${folder}` }];
    const setup = {
      model: "claude-sonnet-4-5",
      max_tokens: 2000,
      thinking: { type: "enabled", budget_tokens: 1024 },
    };
    const { content } = await client.messages.stream({ ...setup, messages }).finalMessage();
    messages.push({ role: "assistant", content }, { role: "user", content: "Go on" });
    await client.messages.create({ ...setup, messages });
    return content;
  };
  on("2027-01-04");
  const { live, again } = await recorded(
    "anthropic",
    { reasoning: thinking, text: "See /srv/shop/a.ts" },
    converse,
  );
  on("2027-03-10");
  const [block, text] = await converse(again, "2027-03-10", "/ci/work");
  expect(block).toEqual({ ...live[0], thinking });
  expect(text.text).toBe("See /ci/work/a.ts");
});

test.each([
  [
    "gemini",
    "/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse",
    (text) => ({
      contents: [{ role: "user", parts: [{ text }] }],
      generationConfig: { thinkingConfig: { includeThoughts: true } },
    }),
  ],
  [
    "openai",
    "/v1/responses",
    (input) => ({
      model: "gpt-5",
      input,
      stream: true,
      reasoning: { summary: "auto" },
      store: false,
      include: ["reasoning.encrypted_content"],
    }),
  ],
  [
    "bedrock",
    "/model/anthropic.claude-sonnet-4-5-20250929-v1:0/converse",
    (text) => ({
      messages: [{ role: "user", content: [{ text }] }],
      additionalModelRequestFields: { thinking: { type: "enabled", budget_tokens: 1024 } },
    }),
  ],
])("%s's signed reasoning keeps its folder too", async (name, path, bodyOf) => {
  const send = async (tape, folder = "/srv/shop") => {
    await (
      await post(`${tape.url}/${name}${path}`, bodyOf(`cwd: ${folder}`), {
        headers: { "x-goog-api-key": "test" },
      })
    ).text();
    return tape.requests[0].answer;
  };
  const reasoning = "I am in /srv/shop now.";
  const { again } = await recorded(name, { reasoning, text: "See /srv/shop/a.ts" }, send);
  expect(await send(again, "/ci/work")).toMatchObject({ reasoning, text: "See /ci/work/a.ts" });
});

describe("a folder", () => {
  test.each(["/ci/shop copy", "/ci/a&b", "/ci/$HOME", "/ci/shop (2)", "/ci/*"])(
    "%s is one word to the shell, or misses",
    async (folder) => {
      for (const quote of ["", '"', "'"]) {
        const call = await callIn(folder, "/rec/shop", {
          command: `printf '[%s]' ${quote}/rec/shop/build${quote}`,
        });
        if (call)
          expect(execFileSync("sh", ["-c", call.command], { encoding: "utf8" })).toBe(`[${folder}/build]`);
        else expect(quote).not.toBe("");
      }
    },
  );

  test.each([
    [{ command: "rm -rf /rec/shop/build" }, { command: "rm -rf '/ci/shop copy'/build" }],
    [{ path: "/rec/shop/a b.txt" }, { path: "/ci/shop copy/a b.txt" }],
    [{ link: "file:///rec/shop/a" }, { link: "file:///ci/shop%20copy/a" }],
    [{ command: "sh -c 'rm -rf /rec/shop/build'" }, undefined],
    [
      { command: ["bash", "-lc", "rm -rf /rec/shop/build"] },
      { command: ["bash", "-lc", "rm -rf '/ci/shop copy'/build"] },
    ],
    [{ code: "os.system('rm -rf /rec/shop/build')" }, undefined],
    [{ content: "BUILD = /rec/shop/build" }, undefined],
    [{ code: "build = '/rec/shop/build'\nos.system('rm -rf ' + build)" }, undefined],
  ])("with a space in it turns %j into %j", async (input, expected) => {
    expect(await callIn("/ci/shop copy", "/rec/shop", input)).toEqual(expected);
  });

  test.each([
    [{ content: "FROM node\nWORKDIR /rec/shop\n" }],
    [{ command: "scp a.txt build-host:/rec/shop/a.txt" }],
    [{ command: "ssh build-host rm -r /rec/shop" }],
    [{ command: "docker run -v /rec/shop:/rec/shop image" }],
    [{ command: "rm -r '/rec/shop copy/build'" }],
    [{ path: "/rec/shop@2/a.ts" }],
    [{ content: '<a href="/rec/shop">' }],
  ])("that may be another path in %j is a miss", async (input) => {
    expect(await callIn("/ci/w", "/rec/shop", input)).toBeUndefined();
  });

  test.each([
    ["/rec/shop", "docker run -v /rec/shop:/app image", "docker run -v /ci/w:/app image"],
    ["/rec/shop", "cat /café/rec/shop/a /rec/shop/a", "cat /café/rec/shop/a /ci/w/a"],
    [String.raw`C:\rec\shop`, String.raw`cat "c:\rec\shop\My Big Docs\a"`, 'cat "/ci/w/My Big Docs/a"'],
  ])("%s is found in %s", async (folder, command, expected) => {
    expect(await callIn("/ci/w", folder, { command })).toEqual({ command: expected });
  });

  test("with one name is told from a route and an import", async () => {
    const content = 'import Page from "@/app/page";\nconst link = <a href="/app/settings" />;';
    expect(await callIn("/ci/w", "/app", { path: "/app/app/page.tsx", content })).toEqual({
      path: "/ci/w/app/page.tsx",
      content,
    });
    for (const unsure of ['const next = "/app/settings";', "It is served at /app/index.html"])
      expect(await callIn("/ci/w", "/app", { content: unsure })).toBeUndefined();
  });

  test.each([
    ["/home/ann/proj", "/src/a.ts", String.raw`D:\a\repo`, String.raw`\src\a.ts`],
    [String.raw`D:\a\repo`, String.raw`\src\new.ts`, "/home/ann/proj", "/src/new.ts"],
    [String.raw`D:\a\repo`, String.raw`\src\a.ts`, String.raw`C:\Users\Ann Lee\repo`, String.raw`\src\a.ts`],
  ])("%s%s is a usable path in %s", async (folder, rest, sent, sentRest) => {
    expect(await callIn(sent, folder, { path: folder + rest })).toEqual({ path: sent + sentRest });
    const { command } = await callIn(sent, folder, { command: `cat "${folder + rest}"` });
    expect(command.replaceAll("\\", "/")).toBe(`cat "${sent + sentRest}"`.replaceAll("\\", "/"));
  });

  test.each([
    ["customer_1000000001", "customer_1000000002"],
    ["order-Xk3P9a", "order-Qw7Rt2"],
    ["tmp20270104.csv", "tmp20270310.csv"],
    ["tmporder001", "tmporder002"],
    ["tmp.invoice_01", "tmp.invoice_02"],
    ["123e4567-e89b-42d3-a456-426614174000", "9f8e7d6c-5b4a-4c3d-8e2f-1a0b9c8d7e6f"],
  ])("named %s below a temp folder does not answer for another", async (one, other) => {
    const root = scratchFolder();
    mkdirSync(join(root, one), { mode: /^order|^tmp/.test(one) ? 0o755 : 0o700 });
    const { tape, replay } = await recording(answering("Ann's"));
    for (const parent of [root, "/tmp/uploads"]) await say(tape, `Read ${parent}/${one}`);
    const again = await replay();
    for (const parent of [root, "/tmp/uploads"])
      expect(await say(again, `Read ${parent}/${other}`)).toMatch(MISS);
  });
});

test("a masked value goes only where it stands whole, and needs no quoting", async () => {
  const { tape, replay } = await recording(answering("Run 12345678: 0.12345678, 12345678.5 and 12345678."));
  await say(tape, "Show run 12345678");
  const again = await replay({ match: { mask: [String.raw`(?<=run )\S+`] } });
  expect(await say(again, "Show run 87654321")).toBe("Run 87654321: 0.12345678, 12345678.5 and 87654321.");
  expect(await say(again, 'Show run a"1')).toMatch(/would need quoting/);
});

test("a folder is put into any stream the same way at its first replay and at a later one", async () => {
  const piece = fc.constantFrom(
    "/srv/shop",
    "/srv",
    "/sh",
    "op",
    "/",
    "ping",
    "/a.ts",
    " see ",
    " and ",
    "\n",
    '"',
  );
  const pieces = fc.array(piece, { minLength: 3, maxLength: 12 });
  const streams = fc.sample(fc.tuple(pieces, fc.nat(20), fc.nat(3)), { seed: 5, numRuns: 80 });
  const { tape, replay } = await recording((response, { json }) => {
    const [texts, odd, form] = streams[json.seed];
    const events = [" I ", ...texts, " end"].slice(form === 0 ? 1 : 0).map((text, at) => {
      const event = chunk(text, at === odd ? "stop" : null);
      return form === 1 ? event.replace('"index":0', `"index":${at % 2}`) : event;
    });
    response.writeHead(200, SSE).end(`${events.join("")}data: [DONE]\n\n`);
  });
  const send = async (server, folder, seed) =>
    (await chat(server, ask(`cwd: ${folder}`, { seed, stream: true }))).text();
  await Promise.all(streams.map((_stream, seed) => send(tape, "/srv/shop", seed)));
  const again = await replay({ speed: "max" });
  const bodies = await Promise.all(
    streams.map(async (_stream, seed) => [
      await send(again, "/ci/work", seed),
      await send(again, "/ci/work", seed),
    ]),
  );
  for (const [first, later] of bodies) expect(first).toBe(later);
  expect(bodies.filter(([first]) => first.includes("/ci/work")).length).toBeGreaterThan(10);
}, 60_000);

test("a replay of a random conversation is the live answer, with only its folder changed, or a miss", async () => {
  const [then, now] = ["2027-01-04", "2027-03-10"];
  // What is recorded, and what may be sent for it. Only the pieces with no `other` are free to differ.
  const pieces = fc.constantFrom(
    { text: ({ day }) => `Today is ${day}.` },
    { text: ({ folder }) => `Open ${folder}/src/a.ts now.` },
    { text: () => `What happened on ${then}?`, other: `What happened on ${now}?` },
    { text: () => "Born 4 Jan 2027.", other: "Born 10 Mar 2027." },
    { text: () => `Due today: ${then}.`, other: `Due today: ${now}.` },
    { text: () => "See /tmp/uploads/user_1000000001 too.", other: "See /tmp/uploads/user_1000000002 too." },
    { text: () => "See /tmp/cart-Xk3P9a too.", other: "See /tmp/cart-Qw7Rt2 too." },
    { text: () => "See /srv/shopping/list too.", other: "See /ci/workping/list too." },
    { text: () => "See /mnt/srv/shop/b too.", other: "See /mnt/ci/work/b too." },
    { text: () => 'Rate password: "abc123" for me.', other: 'Rate password: "xyz789" for me.' },
    { text: () => '{"password":"Passwort"}', other: '{"password":"Kennwort"}' },
    { text: () => "DB_PASS=Summer.Rain24 is set.", other: "DB_PASS=Winter.Snow25 is set." },
    { text: () => '{"token":"0xA0b86991c6218b36"}', other: '{"token":"0xdAC17F958D2ee523"}' },
  );
  const turn = fc.record({
    said: fc.array(fc.record({ piece: pieces, isChanged: fc.nat(5).map((number) => number === 3) }), {
      minLength: 1,
      maxLength: 3,
    }),
    // The model has dates, paths and secret-looking words of its own.
    own: fc.subarray([
      then,
      "2027-01-07",
      "/etc/srv/shop",
      "password: 'required|min:8'",
      '{"password":"varchar(255)"}',
      "token=abc123def456",
    ]),
    cut: fc.integer({ min: 1, max: 9 }),
  });
  const outcomes = { hit: 0, miss: 0 };
  const property = fc.asyncProperty(
    fc.array(turn, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("/srv/shop", "/ci/work", "/home/bo/a/b"),
    async (turns, folder) => {
      const respond = (response, { json: { messages } }) => {
        const { own, cut } = turns[messages.length / 2 - 1];
        const text = `You said ${messages.at(-1).content} I say ${own.join(" and ")}`;
        response.writeHead(200, SSE).end(chatStream(...text.match(new RegExp(`.{1,${cut}}`, "gs"))));
      };
      const converse = async ({ url }, here, mayChange) => {
        const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: "test", maxRetries: 0 });
        const messages = [{ role: "system", content: `Working directory: ${here.folder}` }];
        const answers = [];
        for (const { said } of turns) {
          const texts = said.map(
            ({ piece, isChanged }) => (mayChange && isChanged && piece.other) || piece.text(here),
          );
          messages.push({ role: "user", content: texts.join(" ") });
          const content = await client.chat.completions
            .stream({ model: "m", messages })
            .finalContent()
            .catch((error) => expect(error.message).toMatch(MISS) && undefined);
          if (content === undefined) break;
          messages.push({ role: "assistant", content });
          answers.push(content);
        }
        return answers;
      };
      on(then);
      const { tape, replay } = await recording(respond);
      const live = await converse(tape, { day: then, folder: "/srv/shop" }, false);
      on(now);
      const again = await replay({ speed: "max" });
      const answers = await converse(again, { day: now, folder }, true);
      await again.close();
      const changed = turns.findIndex(({ said }) =>
        said.some(({ piece, isChanged }) => isChanged && piece.other),
      );
      const expected = live.slice(0, changed === -1 ? undefined : changed);
      expect(answers).toEqual(
        expected.map((answer) => answer.replaceAll("Open /srv/shop/", `Open ${folder}/`)),
      );
      outcomes.hit += answers.length;
      outcomes.miss += Number(changed !== -1);
    },
  );
  await fc.assert(property, { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 30) });
  expect(Math.min(outcomes.hit, outcomes.miss)).toBeGreaterThan(5);
}, 120_000);
