import { expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { create, STREAMED_AND_PLAIN } from "../support/contract.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, post, rawRequest, readerOf, tapeFor } from "../support/http.js";
import { QUESTION, said } from "../support/targets.js";
import { exchange, refusalOf } from "../support/wire.js";

const YAML_RULES = `rules:
  - when: { prompt: weather }
    reply: Sleet — 2 °C
  - reply:
      json: { other: true }
`;
const JSON_RULES = JSON.stringify({
  rules: [
    { when: { prompt: "weather" }, reply: { text: "Sleet — 2 °C" } },
    { reply: { json: { other: true } } },
  ],
});

test.each([
  ["config.json", JSON_RULES],
  ["config.yaml", YAML_RULES],
  ["windows.yml", `\uFEFF${YAML_RULES.replaceAll("\n", "\r\n")}`],
])("the rules in %s answer in every format", async (name, text) => {
  const tape = await tapeFor({ config: writeFile(scratchFolder(), name, text) });
  for (const target of STREAMED_AND_PLAIN) {
    expect((await create(tape, target, { prompt: QUESTION })).text).toBe("Sleet — 2 °C");
    expect((await create(tape, target, { prompt: "Hi" })).text).toBe('{"other":true}');
  }
});

test.each([
  [{ provider: "openai" }, { provider: "avey" }],
  [{ format: "chat" }, { format: "responses" }],
  [{ model: "gpt-5" }, { model: "gpt" }],
  [{ prompt: "Oslo" }, { prompt: "Sleet" }],
  [{ prompt: /oslo/i }, { prompt: "Bergen" }],
  [{ system: "terse" }, { system: "Oslo" }],
  [{ tool: "forecast" }, { tool: "fore" }],
  [{ toolResult: "Sleet" }, { toolResult: "Oslo" }],
  [{ path: "/chat/" }, { path: "/openai" }],
  [{ stream: false }, { stream: true }],
])("the condition %o matches, and %o does not", async (matching, other) => {
  const tape = await tapeFor();
  tape.reply(other, "wrong").reply(matching, "right");
  const call = { id: "a", type: "function", function: { name: "forecast", arguments: "{}" } };
  const { json } = await exchange(`${tape.url}/openai/v1/chat/completions`, {
    model: "gpt-5",
    tools: [{ type: "function", function: { name: "forecast" } }],
    messages: [
      { role: "system", content: "Be terse." },
      ...said("And Bergen?"),
      { role: "assistant", content: "Rain." },
      ...said(QUESTION),
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: "a", content: "Sleet" },
    ],
  });
  expect(json.choices[0].message.content).toBe("right");
});

test("a request that the provider would refuse gets no rule's reply, and does not use it up", async () => {
  const tape = await tapeFor({ rules: [{ reply: "Once", times: 1 }] });
  const send = (fields) =>
    exchange(`${tape.url}/v1/responses`, { model: "leiolai-1", input: "Hi", ...fields });
  expect(await send({})).toMatchObject(refusalOf("mode"));
  expect((await send({ mode: "private" })).source).toBe("rule");
  expect((await send({ mode: "private" })).source).toBe("generated");
});

test("config changes a profile, and keeps what it does not name", async () => {
  const avey = { models: ["olive-2"], maxOutputTokens: 9, dialect: { chatUsage: "on-request" } };
  const tape = await tapeFor({ providers: { avey } });
  const { text } = await exchange(
    `${tape.url}/llm/chat/completions`,
    ask("Hi", { model: "olive-2", stream: true }),
  );
  expect(text).toMatch(/reasoning_content.*"finish_reason":"length"/s);
  expect(text).not.toContain("usage");
});

test("config extends a profile into a new provider, and leaves the first as it was", async () => {
  const acme = { extends: "leiolai", models: ["acme-1"], modes: null, routes: { "/v1/models": "models" } };
  const tape = await tapeFor({ providers: { acme } });
  const send = (provider, fields) =>
    exchange(`${tape.baseURL(provider)}/responses`, { input: "Hi", ...fields });
  expect((await send("acme", { model: "acme-1" })).status).toBe(200);
  expect(await send("acme", { model: "acme-1", store: true })).toMatchObject(refusalOf("store"));
  expect(await send("leiolai", { model: "leiolai-1" })).toMatchObject(refusalOf("mode"));
  const models = await fetch(`${tape.baseURL("acme")}/models`, { headers: { "x-api-key": "test" } });
  expect((await models.json()).data).toMatchObject([{ id: "acme-1", owned_by: "acme" }]);
});

test("the same request and seed give the same bytes, after a restart and in any order", async () => {
  const answers = async (seed, prompts) => {
    const tape = await tapeFor({ seed });
    const texts = {};
    for (const prompt of prompts)
      texts[prompt] = await (await chat(tape, ask(prompt, { stream: true }))).text();
    return texts;
  };
  const first = await answers(1, ["Tides", "Winds"]);
  expect(await answers(1, ["Winds", "Tides", "Winds"])).toEqual(first);
  expect((await answers(2, ["Tides"])).Tides).not.toBe(first.Tides);
});

test("pace sets the time of the first token, and of each after it", async () => {
  const clock = manualClock();
  const pace = { firstTokenMs: 500, tokensPerSecond: 10, jitter: 0 };
  const tape = await tapeFor({ clock, speed: 1, pace, rules: [{ reply: { chunks: ["a", "b", "c"] } }] });
  const stream = readerOf(await chat(tape, ask("Hi", { stream: true })));
  const delivered = [499, 1, 99, 1, 100].map((step) => {
    clock.advance(step);
    return tape.requests[0].tokens;
  });
  expect(delivered).toEqual([0, 1, 1, 2, 3]);
  expect(await stream.until(undefined)).toContain("[DONE]");
});

test.each([
  ["http://localhost:5173", true],
  ["http://127.0.0.1:3000", true],
  ["https://app.example", true],
  ["https://other.example", false],
])("a page on %s may call the fake: %s", async (origin, isAllowed) => {
  const tape = await tapeFor({ allowOrigins: ["https://app.example"] });
  const url = `${tape.url}/openai/v1/chat/completions`;
  const asked = "authorization,content-type,x-stainless-os";
  const { headers } = await rawRequest(url, {
    method: "OPTIONS",
    headers: { origin, "access-control-request-method": "POST", "access-control-request-headers": asked },
  });
  expect(headers["access-control-allow-headers"]).toBe(isAllowed ? asked : undefined);
  for (const [body, status] of [
    [ask("Hi", { stream: true }), 200],
    [{}, 400],
  ]) {
    const response = await post(url, body, { headers: { origin } });
    expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual(
      isAllowed ? [status, origin] : [403, null],
    );
  }
});
