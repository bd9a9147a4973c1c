import { createOpenAI } from "@ai-sdk/openai";
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { generateText, stepCountIs, tool as vercelTool } from "ai";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { manualClock } from "../support/clock.js";
import { collect } from "../support/collect.js";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { openaiFor, said } from "../support/targets.js";

const model = "gpt-test";

async function started(options = {}) {
  const tape = await tapeFor(options);
  return { tape, openai: openaiFor(tape, "openai") };
}

const textsOf = async (pages) => (await collect(pages)).map(({ content }) => content[0].text);

describe("the Agents SDK runs one three-step script", () => {
  setTracingDisabled(true);
  const search = tool({
    name: "search",
    description: "Looks a thing up.",
    parameters: z.object({ query: z.string() }),
    execute: ({ query }) => `found ${query}`,
  });
  const call = (query) => ({ toolCalls: [{ name: "search", arguments: { query } }] });
  const ways = {
    "with history": async (_openai, greeting) => [[...(await greeting({})).history, ...said("Find it")], {}],
    "with previousResponseId": async (_openai, greeting) => [
      "Find it",
      { previousResponseId: (await greeting({})).lastResponseId },
    ],
    "with a conversation": async (openai, greeting) => {
      const options = { conversationId: (await openai.conversations.create()).id };
      await greeting(options);
      return ["Find it", options];
    },
  };

  test.each(Object.keys(ways))("%s", async (way) => {
    const { tape, openai } = await started();
    tape.script("Find it", [call("a"), call("b"), "X"]);
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: openai }) });
    const agent = new Agent({ name: "finder", model, tools: [search] });
    tape.reply("Hello", "Hi.");
    const [input, options] = await ways[way](openai, (given) => runner.run(agent, "Hello", given));
    expect((await runner.run(agent, input, options)).finalOutput).toBe("X");
    expect(tape.requests.at(-1)).toMatchObject({
      prompt: "Find it",
      toolResults: [
        { name: "search", text: "found a" },
        { name: "search", text: "found b" },
      ],
    });
    tape.verify();
  });
});

test("item references, as the Vercel AI SDK sends them, stand for their items", async () => {
  const { tape } = await started();
  tape.script([{ text: "Looking.", toolCalls: [{ name: "look" }] }, "Done."]);
  const { text } = await generateText({
    model: createOpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" })(model),
    prompt: "Look",
    tools: { look: vercelTool({ inputSchema: z.object({}), execute: () => "seen" }) },
    stopWhen: stepCountIs(2),
  });
  expect(tape.requests[1].request.body.input).toContainEqual({
    type: "item_reference",
    id: expect.any(String),
  });
  expect([text, tape.requests[1].toolResults]).toMatchObject(["Done.", [{ name: "look", text: "seen" }]]);
});

test.each([true, false])("a response is retrieved, listed and deleted, stream: %s", async (stream) => {
  const { tape, openai } = await started();
  tape.script(["One.", "Two."]);
  const first = await openai.responses.create({ model, input: "First" });
  const request = { model, input: "Second", previous_response_id: first.id };
  const second = await (stream
    ? openai.responses.stream(request).finalResponse()
    : openai.responses.create(request));
  expect(second.usage.input_tokens).toBeGreaterThan(first.usage.input_tokens);
  expect(await openai.responses.retrieve(second.id)).toMatchObject({ id: second.id, output_text: "Two." });
  expect(await textsOf(openai.responses.inputItems.list(second.id, { order: "asc", limit: 2 }))).toEqual([
    "First",
    "One.",
    "Second",
  ]);
  expect((await openai.responses.inputTokens.count(request)).input_tokens).toBe(second.usage.input_tokens);
  await openai.responses.delete(second.id);
  await expect(openai.responses.retrieve(second.id)).rejects.toMatchObject({ status: 404 });
});

test("what is unknown, not stored, or another scope's gets the provider's error", async () => {
  const { tape, openai } = await started();
  const unstored = await openai.responses.create({ model, input: "Hi", store: false });
  const elsewhere = await openaiFor(tape.scope(), "openai").responses.create({ model, input: "There" });
  const create = (fields) => expect(openai.responses.create({ model, input: "Hi", ...fields })).rejects;
  for (const { id } of [unstored, elsewhere]) {
    await create({ previous_response_id: id }).toMatchObject({
      status: 400,
      code: "previous_response_not_found",
    });
  }
  await create({ input: [{ type: "item_reference", id: unstored.output[0].id }] }).toThrow(
    /404 Item with id 'msg_\w+' not found/,
  );
  await create({ conversation: "conv_none" }).toMatchObject({ status: 404 });
  await create({ conversation: "conv_none", previous_response_id: "resp_none" }).toMatchObject({
    code: "mutually_exclusive_parameters",
  });
});

test("a repeated request gets a new id, the same in every run, and a retry keeps its own", async () => {
  const { tape } = await started();
  const idsIn = async (scope) => {
    const ids = [];
    while (ids.length < 3) {
      const response = await openaiFor(scope, "openai")
        .responses.create({ model, input: "Hi" })
        .catch(() => {});
      if (response) ids.push(response.id);
    }
    return ids;
  };
  const ids = await idsIn(tape.scope());
  expect(new Set(ids).size).toBe(3);
  expect(await idsIn(tape.scope().fail("truncate", { nth: 2 }))).toEqual(ids);
});

test("ids from replayed cassettes are known, and rules see their history", async () => {
  const provider = (await tapeFor()).reply({ toolCalls: [{ id: "call_1", name: "look" }] });
  const cassettes = scratchFolder();
  const converse = async (openai) => {
    const conversation = (await openai.conversations.create()).id;
    const { id } = await openai.responses.stream({ model, input: "Look here", conversation }).finalResponse();
    return [{ conversation }, { previous_response_id: id }];
  };
  const recorder = await started({ cassettes, record: "openai", upstream: `${provider.url}/openai` });
  await converse(recorder.openai);
  await recorder.tape.close();

  const { tape, openai } = await started({ cassettes });
  tape.reply({ prompt: "Look here", toolResult: "seen" }, "Known.");
  const input = [{ type: "function_call_output", call_id: "call_1", output: "seen" }];
  for (const link of await converse(openai)) {
    expect((await openai.responses.create({ model, input, ...link })).output_text).toBe("Known.");
  }
  expect(tape.requests.map(({ source }) => source)).toEqual(["cassette", "cassette", "rule", "rule"]);
});

test("a conversation keeps its items, but not those of an answer that a fault withheld", async () => {
  const { tape, openai } = await started();
  const { id } = await openai.conversations.create({ items: said("Zero"), metadata: { a: "b" } });
  const {
    data: [added],
  } = await openai.conversations.items.create(id, { items: said("Extra") });
  tape.reply("Two").fail("error");
  await expect(
    openai.responses.stream({ model, input: "One", conversation: id }).finalResponse(),
  ).rejects.toThrow();
  await openai.responses.create({ model, input: "One", conversation: { id } });
  expect(await openai.conversations.items.retrieve(added.id, { conversation_id: id })).toEqual(added);
  await openai.conversations.items.delete(added.id, { conversation_id: id });
  expect(await textsOf(openai.conversations.items.list(id))).toEqual(["Two", "One", "Zero"]);
  await openai.conversations.update(id, { metadata: { a: "c" } });
  expect((await openai.conversations.retrieve(id)).metadata).toEqual({ a: "c" });
  await openai.conversations.delete(id);
  await expect(openai.conversations.retrieve(id)).rejects.toMatchObject({ status: 404 });
});

test("a background response completes on the clock, or is cancelled", async () => {
  const clock = manualClock();
  const { tape, openai } = await started({ clock, speed: 1 });
  tape.reply("Later.");
  const create = () => openai.responses.create({ model, input: "Hi", background: true });
  const [one, other] = [await create(), await create()];
  expect(one).toMatchObject({ status: "queued", output: [] });
  expect((await openai.responses.retrieve(one.id)).status).toBe("in_progress");
  expect((await openai.responses.cancel(other.id)).status).toBe("cancelled");
  clock.advance(1000);
  expect(await openai.responses.retrieve(one.id)).toMatchObject({
    status: "completed",
    output_text: "Later.",
  });
  expect(await openai.responses.retrieve(other.id)).toMatchObject({ status: "cancelled", output: [] });
  await expect(openai.responses.cancel(one.id)).rejects.toThrow("Cannot cancel a completed response");
});

test("a background stream that breaks is resumed where it stopped, and its step is spent", async () => {
  const { tape, openai } = await started();
  tape.script(["One two three four five six."]).fail({ type: "truncate", after: 7 });
  const before = await collect(
    openai.responses.create({ model, input: "Hi", background: true, stream: true }),
  );
  const starting_after = before.at(-1).sequence_number;
  const events = [
    ...before,
    ...(await collect(openai.responses.retrieve(before[0].response.id, { stream: true, starting_after }))),
  ];
  expect(events.map(({ sequence_number }) => sequence_number)).toEqual([...events.keys()]);
  expect(events.map(({ delta = "" }) => delta).join("")).toBe("One two three four five six.");
  expect([before.length, events.at(-1).type]).toEqual([7, "response.completed"]);
  tape.verify();
});

test("past the bound the oldest responses go", async () => {
  const { tape, openai } = await started();
  tape.reply("ok");
  const ids = [];
  for (const letter of "abcde")
    ids.push((await openai.responses.create({ model, input: letter.repeat(8e6) })).id);
  await expect(openai.responses.retrieve(ids[0])).rejects.toMatchObject({ status: 404 });
  expect((await openai.responses.retrieve(ids[4])).id).toBe(ids[4]);
});
