import { describe, expect, test } from "vitest";
import * as z from "zod";
import { attempt, create, STREAMED_AND_PLAIN, TITLE } from "../support/contract.js";
import { City, QUESTION, REPORT, sharedTape } from "../support/targets.js";

const shared = sharedTape();
const TEXT = "Sleet 🌨 — about 2 °C.\n\nTake a coat END and boots, for it will be wet all day long.";
const tools = ["get_weather", "get_time"].map((name) => ({ name, parameters: z.toJSONSchema(City) }));

describe.each(STREAMED_AND_PLAIN)(TITLE, (target) => {
  const { client, reasoning } = target;
  const { endings } = client;
  const ask = (request = {}) => create(shared.tape, target, { prompt: QUESTION, ...request });

  test("a generated answer refers to the prompt, and its usage is what was delivered", async () => {
    const answer = await ask();
    expect(answer).toMatchObject({
      text: expect.stringContaining(target.searches ? "Oslo" : QUESTION),
      ending: endings.stop,
    });
    expect(answer.reasoning !== "").toBe(reasoning === "always");
    // A search counts as output, though Chat has no place for it.
    if (target.searches && target.stream) return;
    // No event of a stream delivers hidden reasoning.
    const tokens = answer.output - ((target.stream && answer.hidden) || 0);
    expect(await shared.tape.requests[0].ended).toMatchObject({ source: "generated", tokens });
  });

  test("a generated answer is the same, streamed or plain", async () => {
    const other = await create(shared.tape, { ...target, stream: !target.stream }, { prompt: QUESTION });
    expect(await ask()).toEqual(other);
  });

  test("a generated answer stops at the output limit", async () => {
    expect(await ask({ limit: 30 })).toMatchObject({ ending: endings.length, output: 30 });
  });

  test("a rule's reply comes as written, with reasoning where the provider has a place for it", async () => {
    shared.tape.reply(/weather/, { reasoning: "Look it up.", text: TEXT, usage: { output: 77 } });
    expect(await ask()).toEqual({
      text: TEXT,
      reasoning: reasoning ? "Look it up." : "",
      calls: [],
      ending: endings.stop,
      output: 77,
    });
  });

  test.each([
    [{ text: TEXT }, TEXT],
    [{ json: REPORT }, JSON.stringify(REPORT)],
    [{ chunks: [TEXT] }, TEXT],
  ])("a rule's reply stops at the output limit (%#)", async (reply, whole) => {
    shared.tape.reply(reply);
    const { text, ending, output } = await ask({ limit: 16 });
    expect([ending, output, text]).toEqual([endings.length, 16, whole.slice(0, text.length)]);
    expect(text.length).toBeGreaterThan(8);
    expect(text.length).toBeLessThan(whole.length);
  });

  test("a rule can end with the content filter", async () => {
    shared.tape.reply({ text: "Up to here", finish: "content_filter" });
    expect(await ask()).toMatchObject({ text: "Up to here", ending: endings.filter ?? endings.stop });
  });

  if (endings.sequence) {
    test("a stop sequence ends the text", async () => {
      shared.tape.reply(TEXT);
      expect(await ask({ stop: [" END"] })).toMatchObject({
        text: TEXT.split(" END")[0],
        ending: endings.sequence,
      });
    });
  }

  if (endings.tools) {
    test("parallel tool calls are generated with valid arguments", async () => {
      const { calls, ending } = await ask({ prompt: "The weather and time in Oslo", tools });
      expect([ending, ...calls.map(({ name }) => name)]).toEqual([endings.tools, "get_weather", "get_time"]);
      for (const { json } of calls) expect(City.parse(JSON.parse(json)).city).toBe("Oslo");
    });

    test("a rule's tool calls come as written", async () => {
      const toolCalls = tools.map(({ name }) => ({ name, arguments: { city: "Tromsø" } }));
      shared.tape.reply({ text: "Checking.", toolCalls });
      expect(await ask({ tools })).toMatchObject({
        text: "Checking.",
        calls: tools.map(({ name }) => ({ name, json: '{"city":"Tromsø"}' })),
        ending: endings.tools,
      });
    });

    test.each([{ type: "integer", minimum: 5, maximum: 4 }, { $ref: "#" }])(
      "a schema that no value fits gets a 400 that names it (%#)",
      async (property) => {
        const parameters = { type: "object", properties: { next: property }, required: ["next"] };
        const { error } = await attempt(shared.tape, target, {
          prompt: QUESTION,
          tools: [{ name: "f", parameters }],
        });
        expect([client.statusOf(error), error.message]).toEqual([400, expect.stringContaining("tools[0].")]);
      },
    );
  }

  if (client.badLimit) {
    test("an invalid request gets the provider's error, which names the field", async () => {
      const { error } = await attempt(shared.tape, target, { prompt: QUESTION, limit: -1 });
      expect(client.statusOf(error)).toBe(400);
      expect(error).toMatchObject(client.badLimit);
    });
  }
});
