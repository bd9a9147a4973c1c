import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test, vi } from "vitest";
import { STREAMED_AND_PLAIN, TITLE } from "../support/contract.js";
import { City, QUESTION, REPORT, Report, sharedTape } from "../support/targets.js";

const shared = sharedTape();

describe.each(STREAMED_AND_PLAIN.filter(({ client }) => client.vercel))(TITLE, (target) => {
  const { client, format, stream, vercelOptions } = target;

  async function run(options = {}) {
    const request = {
      model: client.vercel(shared.tape, target),
      prompt: QUESTION,
      maxOutputTokens: 2048,
      maxRetries: 0,
      providerOptions: vercelOptions,
      ...options,
    };
    const errors = [];
    const result = stream
      ? streamText({ ...request, onError: ({ error }) => void errors.push(error) })
      : await generateText(request);
    await result.consumeStream?.();
    expect(errors).toEqual([]);
    return result;
  }

  test("text", async () => {
    const result = await run();
    expect([await result.text, await result.finishReason]).toEqual([expect.stringContaining("Oslo"), "stop"]);
    shared.tape.reply("Sleet 🌨");
    expect(await (await run()).text).toBe("Sleet 🌨");
  });

  test("the output limit", async () => {
    expect(await (await run({ maxOutputTokens: 20 })).finishReason).toBe("length");
  });

  if (!client.endings.tools) return;

  test.each(["generated", "rule"])("a %s tool loop ends after one round", async (source) => {
    if (source === "rule") {
      const toolCalls = [{ name: "get_weather", arguments: { city: "Oslo", unit: "kelvin" } }];
      shared.tape.reply({ reasoning: "Ask.", text: "Checking.", toolCalls }).reply("It is Sleet.");
    }
    const execute = vi.fn(async () => "Sleet");
    const tools = { get_weather: tool({ inputSchema: City, execute }) };
    expect(await (await run({ tools, stopWhen: stepCountIs(5) })).text).toContain("Sleet");
    expect(execute.mock.calls.map(([input]) => input.city)).toEqual(["Oslo"]);
    expect(shared.tape.requests.map((request) => request.source)).toEqual([source, source]);
    if (format === "responses" && source === "rule") {
      const types = shared.tape.requests[1].request.body.input.map(({ type }) => type);
      expect(types.includes("item_reference")).toBe(vercelOptions?.openai.store !== false);
    }
  });

  test("structured output", async () => {
    const output = Output.object({ schema: Report });
    const schema = client.vercelDropsBounds ? City : Report;
    const generated = await run({ output: Output.object({ schema }) });
    expect(schema.safeParse(await generated.output).error).toBeUndefined();
    // Where it trusts no native structured output, the SDK asks for a call to a tool named json.
    shared.tape.reply({ tool: "json" }, { toolCalls: [{ name: "json", arguments: REPORT }] });
    shared.tape.reply({ json: REPORT });
    expect(await (await run({ output })).output).toEqual(REPORT);
  });

  if (!target.reasoning) return;

  test("reasoning", async () => {
    const providerOptions = client.vercelReasoning;
    expect(await (await run({ providerOptions })).reasoningText).toMatch(/weather/);
    shared.tape.reply({ reasoning: "Look it up.", text: "Sleet" });
    expect(await (await run({ providerOptions })).reasoningText).toBe("Look it up.");
  });
});
