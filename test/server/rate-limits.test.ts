import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText } from "ai";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, post, tapeFor } from "../support/http.js";

async function limited(rateLimit) {
  const clock = manualClock();
  return { clock, tape: await tapeFor({ clock, rateLimit }) };
}

async function headOf(pending) {
  const response = await pending;
  await response.text();
  return { status: response.status, ...Object.fromEntries(response.headers) };
}

test("requests count down, then a 429 comes before any event, until Retry-After has passed", async () => {
  const { tape, clock } = await limited({ requests: 2, windowMs: 90_000 });
  const send = () =>
    headOf(post(`${tape.url}/llm/chat/completions`, ask("Hi", { model: "olive", stream: true })));
  expect(await send()).toMatchObject({
    status: 200,
    "x-ratelimit-limit-requests": "2",
    "x-ratelimit-remaining-requests": "1",
    "x-ratelimit-reset-requests": "1m30s",
  });
  clock.advance(500);
  expect(await send()).toMatchObject({ status: 200, "x-ratelimit-remaining-requests": "0" });
  expect(await send()).toMatchObject({
    status: 429,
    "retry-after": "90",
    "content-type": "application/json",
  });
  clock.advance(89_499);
  expect(await send()).toMatchObject({ status: 429, "retry-after": "1" });
  clock.advance(1);
  expect(await send()).toMatchObject({ status: 200, "x-ratelimit-remaining-requests": "1" });
});

test("each key, provider and scope has its own window", async () => {
  const { tape } = await limited({ requests: 1 });
  await headOf(chat(tape, ask("Hi")));
  expect((await headOf(chat(tape, ask("Hi")))).status).toBe(429);
  expect((await headOf(chat(tape, ask("Hi"), { headers: { authorization: "Bearer other" } }))).status).toBe(
    200,
  );
  expect((await headOf(chat(tape.scope(), ask("Hi")))).status).toBe(200);
  expect(await headOf(post(`${tape.url}/anthropic/v1/messages`, ask("Hi", { max_tokens: 5 })))).toMatchObject(
    {
      status: 200,
      "anthropic-ratelimit-requests-remaining": "0",
      "anthropic-ratelimit-requests-reset": expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
    },
  );
});

test("tokens count input and output, as usage does", async () => {
  const { tape } = await limited({ tokens: 30 });
  tape.reply("abcd ".repeat(5));
  const { usage } = await (await chat(tape, ask("Hi"))).json();
  const second = await headOf(chat(tape, ask("Hi")));
  expect(Number(second["x-ratelimit-remaining-tokens"])).toBe(30 - usage.total_tokens - usage.prompt_tokens);
  expect(await (await chat(tape, ask("Hi ".repeat(20)))).json()).toMatchObject({
    error: { type: "tokens", code: "rate_limit_exceeded" },
  });
  expect(await headOf(chat(tape, ask("Hi ".repeat(200))))).toMatchObject({
    status: 429,
    "x-should-retry": "false",
  });
});

test("a stream holds its place until it ends", async () => {
  const { tape } = await limited({ concurrent: 1 });
  const open = await chat(tape.fail({ type: "stall", after: 1 }), ask("Hi", { stream: true }));
  expect((await headOf(chat(tape, ask("Hi", { stream: true })))).status).toBe(429);
  await open.body.cancel();
  await tape.requests[0].ended;
  expect((await headOf(chat(tape, ask("Hi", { stream: true })))).status).toBe(200);
});

test("an invalid request uses up neither the limit nor a rule", async () => {
  const { tape } = await limited({ requests: 1 });
  tape.rule({ reply: "once", times: 1 });
  expect((await headOf(chat(tape, { model: "m" }))).status).toBe(400);
  expect(await answerOf(chat(tape, ask("Hi")))).toBe("once");
});

const CLIENTS = {
  openai: async (tape) => {
    const client = new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" });
    return (await client.chat.completions.create(ask("Hi"))).choices[0].message.content;
  },
  anthropic: async (tape) => {
    const client = new Anthropic({ baseURL: tape.baseURL("anthropic"), apiKey: "test" });
    return (await client.messages.create(ask("Hi", { max_tokens: 9 }))).content[0].text;
  },
  ai: async (tape) => {
    const model = createOpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" }).chat("gpt-test");
    return (await generateText({ model, prompt: "Hi" })).text;
  },
};

test.each(Object.keys(CLIENTS))(
  "%s retries a 429 by itself, and gets the take that it would have had",
  async (sdk) => {
    const cassettes = scratchFolder();
    const answers = ["one", "two", "three", "four"];
    const messages = cassetteOf(ask("Hi", { max_tokens: 9 }), ...answers);
    messages.request = { ...messages.request, provider: "anthropic", path: "/v1/messages" };
    answers.forEach((text, index) => {
      messages.takes[index].frames = [[0, JSON.stringify({ content: [{ type: "text", text }] })]];
    });
    writeFile(cassettes, "chat.json", cassetteOf(ask("Hi"), ...answers));
    writeFile(cassettes, "messages.json", messages);
    const clock = manualClock();
    const tape = await tapeFor({ cassettes, clock });

    tape.fail({ type: "status", status: 429, retryAfterMs: 1 });
    expect(await CLIENTS[sdk](tape)).toBe("one");
    tape.configure({ rateLimit: { requests: 1, windowMs: 20 } });
    expect(await CLIENTS[sdk](tape)).toBe("two");
    tape.nextRequest().then(({ ended }) => ended.then(() => clock.advance(20)));
    expect(await CLIENTS[sdk](tape)).toBe("three");
    expect(tape.requests.map(({ status }) => status)).toEqual([429, 200, 200, 429, 200]);
  },
);
