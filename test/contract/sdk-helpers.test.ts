import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { zodFunction, zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import {
  anthropicFor,
  City,
  openaiFor,
  QUESTION,
  REPORT,
  Report,
  said,
  sharedTape,
  TITLE,
  targets,
} from "../support/targets.js";

const shared = sharedTape();
const OSLO = { city: "Oslo", unit: "celsius" };

describe.each(["generated", "rule"])("%s replies", (source) => {
  const script = (...replies) => {
    if (source === "rule") for (const reply of replies) shared.tape.reply(reply);
  };
  const scriptLoop = () => script({ toolCalls: [{ name: "get_weather", arguments: OSLO }] }, "It is Sleet.");
  const expectReport = (value) => expect(value).toEqual(source === "rule" ? REPORT : Report.parse(value));
  const expectRequests = (count) =>
    expect(shared.tape.requests.map((request) => request.source)).toEqual(Array(count).fill(source));

  describe.each(targets("chat"))(TITLE, ({ provider, model, stream }) => {
    const completions = () => openaiFor(shared.tape, provider).chat.completions;
    const finish = (fields) => {
      const request = { model, messages: said(QUESTION), ...fields };
      return stream ? completions().stream(request).finalChatCompletion() : completions().parse(request);
    };

    test("structured output parses, in each of n choices", async () => {
      script({ json: REPORT });
      const { choices } = await finish({ n: 2, response_format: zodResponseFormat(Report, "report") });
      expect(choices).toHaveLength(2);
      for (const { message } of choices) expectReport(message.parsed);
      expectRequests(1);
    });

    test("runTools ends after one round", async () => {
      scriptLoop();
      const weather = vi.fn(() => "Sleet");
      const tools = [zodFunction({ name: "get_weather", parameters: City, function: weather })];
      const runner = completions().runTools({ model, stream, messages: said(QUESTION), tools });
      expect(await runner.finalContent()).toContain("Sleet");
      expect(weather.mock.calls.map(([input]) => input.city)).toEqual(["Oslo"]);
      expectRequests(2);
    });

    if (source === "rule") {
      test("a refusal is told apart from text", async () => {
        script({ refusal: "I can’t help with that." });
        expect((await finish({})).choices[0]).toMatchObject({
          message: { content: null, refusal: "I can’t help with that." },
          finish_reason: "stop",
        });
      });
    }
  });

  describe.each(targets("responses"))(TITLE, ({ provider, model, stream }) => {
    const finish = (fields) => {
      const { responses } = openaiFor(shared.tape, provider);
      const request = { model, input: QUESTION, ...fields };
      return stream ? responses.stream(request).finalResponse() : responses.parse(request);
    };

    test("structured output parses", async () => {
      script({ json: REPORT });
      expectReport((await finish({ text: { format: zodTextFormat(Report, "report") } })).output_parsed);
      expectRequests(1);
    });

    test("every output item is accepted back, reasoning included, and the loop ends", async () => {
      scriptLoop();
      const tools = [{ type: "function", name: "get_weather", parameters: z.toJSONSchema(City) }];
      const fields = { tools, reasoning: { effort: "high" } };
      const { output } = await finish(fields);
      const hasReasoning = source === "generated" && provider !== "leiolai";
      expect(output.map(({ type }) => type)).toEqual([
        ...(hasReasoning ? ["reasoning"] : []),
        "function_call",
      ]);
      const result = { type: "function_call_output", call_id: output.at(-1).call_id, output: "Sleet" };
      const input = [...said(QUESTION), ...output, result];
      const answer = await finish({ ...fields, input });
      expect(answer.output.at(-1).content[0].text).toContain("Sleet");
      await finish({ ...fields, input: [...input, ...answer.output, ...said("And tomorrow?")] });
      expectRequests(3);
    });

    if (source === "rule") {
      test("a refusal is told apart from text", async () => {
        script({ refusal: "No." });
        expect((await finish({})).output[0].content).toMatchObject([{ type: "refusal", refusal: "No." }]);
      });
    }
  });

  describe.each(targets("messages"))(TITLE, ({ provider, model, stream }) => {
    const finish = (fields) => {
      const { messages } = anthropicFor(shared.tape, provider);
      const request = { model, max_tokens: 2048, messages: said(QUESTION), ...fields };
      return stream ? messages.stream(request).finalMessage() : messages.parse(request);
    };

    test("structured output parses", async () => {
      script({ json: REPORT });
      expectReport((await finish({ output_config: { format: zodOutputFormat(Report) } })).parsed_output);
      expectRequests(1);
    });

    test("every block is accepted back, thinking included, and the loop ends", async () => {
      scriptLoop();
      const tools = [{ name: "get_weather", input_schema: z.toJSONSchema(City) }];
      const fields = { tools, thinking: { type: "enabled", budget_tokens: 1024 } };
      const { content } = await finish(fields);
      const hasThinking = source === "generated" && provider === "anthropic";
      expect(content.map(({ type }) => type)).toEqual([...(hasThinking ? ["thinking"] : []), "tool_use"]);
      const result = { type: "tool_result", tool_use_id: content.at(-1).id, content: "Sleet" };
      const messages = [...said(QUESTION), { role: "assistant", content }, ...said([result])];
      const answer = await finish({ ...fields, messages });
      expect([answer.stop_reason, answer.content.at(-1).text]).toEqual([
        "end_turn",
        expect.stringContaining("Sleet"),
      ]);
      expectRequests(2);
    });

    if (source === "rule") {
      test("a refusal is told by the stop reason", async () => {
        script({ refusal: "No." });
        expect((await finish({})).stop_reason).toBe("refusal");
      });
    }
  });
});
