import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { serving } from "../replay/support.js";
import { cassetteOf } from "../support/folders.js";
import { answerOf, ask, chat, post } from "../support/http.js";

const tool = (name, properties = {}) => ({
  type: "function",
  function: { name, parameters: { type: "object", properties } },
});
const rules = (last) => [...Array.from({ length: 11 }, (_, index) => `Rule ${index}.`), last].join("\n");
const agent = ({ system = rules("Be brief."), result = "4 C", ...fields } = {}) => ({
  model: "gpt-4o",
  tools: [tool("a"), tool("b")],
  messages: [
    ...(system ? [{ role: "system", content: system }] : []),
    { role: "user", content: "How warm is Oslo?" },
    { role: "assistant", tool_calls: [{ id: "call_1", function: { name: "a", arguments: '{"n": 1}' } }] },
    { role: "tool", tool_call_id: "call_1", content: result },
  ],
  ...fields,
});

async function missOf(recorded, sent, path = "/openai/v1/chat/completions", options = {}) {
  const unrelated = { ...ask("Tell a joke"), model: "gpt-4o", tools: sent.tools };
  const files = { "a.json": cassetteOf(unrelated, "no"), "meant.json": cassetteOf(recorded, "yes") };
  const tape = await serving(files, options);
  await post(tape.url + path, sent);
  return tape.requests[0];
}

describe("a miss says what changed in the user's terms", () => {
  test.each([
    [{ tools: [tool("a"), tool("c"), tool("b")] }, ["the tool `c` was added"]],
    [{ tools: [tool("a")] }, ["the tool `b` was removed"]],
    [{ tools: [tool("a"), tool("b", { city: {} })] }, ["the tool `b` changed"]],
    [{ system: "" }, ["the system prompt was removed"]],
    [{ model: "gpt-5", temperature: 0.5 }, ["the model changed", "the setting `temperature` was added"]],
    [{ result: "5 C" }, ["the result of the tool `a` changed"]],
  ])("for %j", async (change, titles) => {
    const { miss, message } = await missOf(agent(), agent(change));
    expect(miss.nearest).toMatch(/^meant\.json/);
    expect(miss.changes.map(({ title }) => title)).toEqual(titles);
    expect(message).toContain(titles[0]);
  });

  test("with the line and the diff of a system prompt, also in the verdict", async () => {
    const tape = await serving({ "a.json": cassetteOf(agent(), "") });
    const message = await answerOf(chat(tape, agent({ system: rules("Be short.") })));
    expect(message).toContain("the system prompt changed at line 12");
    const { misses } = await (await fetch(`${tape.url}/_tokentape/verdict`)).json();
    expect(misses[0].changes).toMatchObject([{ kind: "setup", diff: ["- Be brief.", "+ Be short."] }]);
  });

  test("across formats", async () => {
    const sent = {
      model: "claude-sonnet-4-5",
      system: rules("Be brief."),
      tools: ["a", "b"].map((name) => ({ name, input_schema: { properties: {}, type: "object" } })),
      messages: [
        { role: "user", content: [{ type: "text", text: "How warm is Oslo?" }] },
        { role: "assistant", content: [{ type: "tool_use", id: "toolu_1", name: "a", input: { n: 1 } }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: "4 C" }] },
      ],
    };
    const { miss } = await missOf(agent(), sent, "/anthropic/v1/messages");
    expect(miss.changes.map(({ title }) => title)).toEqual(
      ["format", "provider", "model"].map((name) => `the ${name} changed`),
    );
  });

  test("leaving out what is masked or ignored, and every secret", async () => {
    const key = `sk-proj-${"a1B2c3D4".repeat(6)}`;
    const match = { mask: [String.raw`\bR\d+`], ignore: ["temperature"] };
    const { miss } = await missOf(
      agent({ system: "Run R1.\nBe brief." }),
      agent({ system: `Run R22.\nUse ${key}`, temperature: 0 }),
      undefined,
      { match },
    );
    expect(miss.changes.map(({ diff }) => diff)).toEqual([
      ["- Be brief.", expect.stringMatching(/^\+ Use \[REDACTED/)],
    ]);
    expect(JSON.stringify(miss)).not.toContain("a1B2");
  });

  test("and sees an image that differs", async () => {
    const image = (letter) =>
      ask([{ type: "image_url", image_url: { url: `data:image/png;base64,${letter.repeat(80)}` } }]);
    const tape = await serving({ "a.json": cassetteOf(image("A"), "") });
    expect(await answerOf(chat(tape, image("B")))).toContain("an attachment changed");
  });
});

describe("a miss suggests a setting", () => {
  const job = () => ask(`Job ${crypto.randomUUID()} is done`);

  test.each([
    [ask("Hi", { seed: 1 }), ask("Hi", { seed: 2 }), { ignore: ["seed"] }],
    [job(), job(), { mask: [expect.stringMatching(/^\(\?<=Job \)/)] }],
    [
      ask("Now: 2020-01-01T10:00:07Z"),
      ask("Now: 2021-05-05T11:03:09Z"),
      { mask: [expect.stringMatching(/^\(\?<=Now: \)/)] },
    ],
    [ask("Trace 9f3a77c1e0 began"), ask("Trace 9f0b21d4aa began"), { mask: ["(?<=Trace )[0-9A-Za-z]{8,}"] }],
    [ask("5 rows. Took 12 ms"), ask("5 rows. Took 7.5 ms"), { mask: [String.raw`(?<=Took )\d+(?:\.\d+)?`] }],
  ])("for an id or a time, which makes it hit: %#", async (recorded, sent, expected) => {
    const tape = await serving({ "a.json": cassetteOf(recorded, "found") });
    const { match } = parse(/match: \{.*\}/.exec(await answerOf(chat(tape, sent)))[0]);
    expect(match).toEqual(expected);
    expect(await answerOf(chat(tape.scope({ match }), sent))).toBe("found");
  });

  test.each([
    [ask("Say hello"), ask("Say goodbye")],
    [ask("What is the capital of France?"), ask("Name three rivers")],
    [ask("Linux 6.1.12 has a bug"), ask("Linux 6.1.55 has a bug")],
    [ask("Ship order #12"), ask("Ship order #345")],
    [ask("What weekday is 2020-01-01?"), ask("What weekday is 2021-05-05?")],
    [ask("Book it at 2020-01-01T10:00:00Z"), ask("Book it at 2020-01-02T11:30:00Z")],
    [ask("Convert 12 seconds"), ask("Convert 7 seconds")],
    [ask("Hi", { temperature: 0 }), ask("Hi", { temperature: 0.7 })],
    [ask("Hi"), ask("Hi", { model: "other" })],
    [ask("Hi"), ask("Hi", { stream: true })],
  ])("never where it would give a wrong answer: %#", async (recorded, sent) => {
    const tape = await serving({ "a.json": cassetteOf(recorded, "found") });
    expect(await answerOf(chat(tape, sent))).toMatch(/^tokentape has no cassette(?!.*match:)/);
  });

  test("nor for an id that tells two recordings apart", async () => {
    const tape = await serving({ "a.json": cassetteOf(job(), "one"), "b.json": cassetteOf(job(), "two") });
    expect(await answerOf(chat(tape, job()))).toMatch(/^tokentape has no cassette(?!.*match:)/);
  });
});
