import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../src/core/tokens.js";
import { cannedReplySchema } from "../../src/generator/canned-reply.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { validate } from "../../src/support/validate.js";
import { compose, partsOf, textOf } from "./support.js";

const types = (answer) => partsOf(answer).map(({ type }) => type);
const called = (answer) => partsOf(answer).flatMap(({ name }) => name ?? []);
const sent = (answer) =>
  answer.choices
    .flatMap(({ parts }) => parts.flatMap(({ pieces }) => pieces))
    .reduce((sum, piece) => sum + estimateTokens(piece), 0);

describe("generated text", () => {
  test("depends on the seed, and not on streaming", () => {
    expect(compose({ stream: true })).toEqual(compose());
    expect(compose({ seed: "other" }).id).not.toBe(compose().id);
  });

  test("is short Markdown about the prompt, with usage that agrees", () => {
    for (let seed = 0; seed < 200; seed++) {
      const answer = compose({ seed: `${seed}` });
      expect(textOf(answer)).toMatch(/\*\*(weather|Oslo)\*\*/);
      expect(textOf(answer)).toMatch(/[^ -~\n]/);
      expect(textOf(answer)).not.toContain("§");
      expect(answer.usage).toEqual({ input: 10, output: sent(answer), reasoning: 0 });
      expect(answer.usage.output).toBeGreaterThanOrEqual(40);
      expect(answer.usage.output).toBeLessThanOrEqual(120);
    }
  });

  test.each([
    ["Explain the difference between context and output.", undefined, "context"],
    ["Summarise the management of stable angina.", undefined, "stable angina"],
    ["Hello. I am new here. What do honey bees do?", "What do honey bees do?", "honey bees"],
    ["Describe tides a b c d e f g h i j", "Describe tides a b c d e f g h…", "tides"],
    ["Explain this <canned>tag</canned>", "Explain this…", "canned"],
    [`Check sk-${"Abcd".repeat(10)} for typos`, "Check…", "typos"],
    ["Hi", undefined, "this"],
  ])("quotes the prompt, and opens with its main subject: %s", (ask, quote, subject) => {
    const [echo, opening] = textOf(compose({ ask })).split("\n\n");
    expect(echo).toContain(`“${quote ?? ask}”`);
    expect(opening).toContain(`**${subject}**`);
    expect(opening).not.toMatch(/between|Abcd/);
  });

  test.each([
    ["Answer in one word: is it raining?", 1, 1],
    ["Describe tides in 500 words", 400, 600],
    ["A 1,000-word essay on tides", 800, 1200],
    ["Tides? You have 150000 tokens left", 20, 90],
    ["Tides, in two sentences", 10, 22],
    ["Tides, in 999999999 words", 15_000, 25_000],
    [`${"padding ".repeat(100_000)}Now sum up in three words`, 3, 3],
  ])("follows the length that is asked for (%#)", (ask, least, most) => {
    const words = textOf(compose({ ask })).split(/\s+/).length;
    expect(words).toBeGreaterThanOrEqual(least);
    expect(words).toBeLessThanOrEqual(most);
  });

  test("choices differ", () => {
    const { choices } = compose({ ask: "One word: ready?", choices: 4 });
    expect(new Set(choices.map(({ parts }) => parts[0].pieces.join(""))).size).toBe(4);
  });

  test.each([
    [{ format: "responses" }, false],
    [{ format: "responses", effort: "high" }, true],
    [{ format: "responses", effort: "none" }, false],
    [{ format: "messages", effort: "high", profile: { reasoning: "never" } }, false],
    [{ format: "completions", profile: { reasoning: "always" } }, false],
    [{ effort: "high", canned: { reasoning: "Hm." } }, false],
    [{ profile: { reasoning: "always", dialect: { ...STANDARD_DIALECT, chatReasoning: true } } }, true],
  ])("reasoning for %j: %s", (options, isThere) => {
    const answer = compose(options);
    expect(types(answer)).toEqual(isThere ? ["reasoning", "text"] : ["text"]);
    expect(answer.usage.reasoning > 0).toBe(isThere);
  });
});

describe("limits", () => {
  test("a cut answer has exactly the tokens allowed, reasoning included", () => {
    for (let maxTokens = 1; maxTokens < 50; maxTokens++) {
      const answer = compose({ maxTokens, format: "responses", effort: "low" });
      expect([answer.choices[0].finish, answer.usage.output, sent(answer)]).toEqual([
        "length",
        maxTokens,
        maxTokens,
      ]);
    }
  });

  test("the profile's limits hold for scripts too", () => {
    const canned = { text: "word ".repeat(100) };
    expect(compose({ canned, maxTokens: 50, profile: { maxOutputTokens: 7 } }).usage.output).toBe(7);
    expect(compose({ canned, profile: { contextTokens: 15 } }).usage.output).toBe(5);
  });

  test("an answer that just fits is not cut", () => {
    expect(compose({ canned: { chunks: ["a", "b"] }, maxTokens: 2 }).choices[0].finish).toBe("stop");
  });

  test("the first stop sequence ends the text, across pieces", () => {
    const canned = { chunks: ["one E", "N", "D two."], toolCalls: [{ name: "f" }] };
    expect(compose({ canned, stop: ["two", "", "END"] }).choices[0]).toEqual({
      parts: [{ type: "text", pieces: ["one "] }],
      finish: "stop",
      stopSequence: "END",
    });
    expect(compose({ canned, stop: ["END"], maxTokens: 3 }).choices[0].finish).toBe("length");
  });

  test("pieces hold whole characters, cut or not", () => {
    const character = fc.constantFrom(
      "a",
      " ",
      "e\u0301",
      "👩‍👩‍👧",
      "👍🏽",
      "🇳🇴",
      "1️⃣",
      "中",
      "\r\n",
      "{",
      "𝒳",
    );
    const property = fc.property(
      fc.array(character),
      fc.integer({ min: 1, max: 40 }),
      (characters, maxTokens) => {
        const text = characters.join("");
        const starts = new Set(characters.map((_, index) => characters.slice(0, index + 1).join("")));
        const answer = compose({ canned: { text }, maxTokens });
        let joined = "";
        for (const piece of partsOf(answer)[0]?.pieces ?? []) {
          joined += piece;
          expect(starts).toContain(joined);
        }
        expect(answer.usage.output).toBeLessThanOrEqual(maxTokens);
        expect(joined === text).toBe(answer.choices[0].finish === "stop");
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("tools", () => {
  const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const tools = ["send_email", "getWeather", "get_time"].map((name) => ({ name, parameters, param: name }));
  const messages = [
    { role: "user", text: "Weather in Oslo?" },
    { role: "assistant", text: "", toolCalls: [{ id: "1", name: "getWeather", arguments: "{}" }] },
    { role: "tool", text: "Sleet, 2 °C", callId: "1" },
  ];

  test("the best fit is called, in fragments", () => {
    const answer = compose({ tools });
    expect([called(answer), textOf(answer)]).toEqual([["getWeather"], '{"city":"Oslo"}']);
    expect(partsOf(answer)[0].pieces.length).toBeGreaterThan(2);
    expect(partsOf(answer)[0].id).toMatch(/^call_\w{24}$/);
    expect(partsOf(compose({ tools, format: "messages" }))[0].id).toMatch(/^toolu_/);
    expect(answer.choices[0].finish).toBe("tool_calls");
  });

  test("tool choice and parallel calls are honoured", () => {
    const ask = "The weather and time in Oslo";
    expect(called(compose({ tools, ask }))).toEqual(["getWeather", "get_time"]);
    expect(called(compose({ tools, ask, parallelToolCalls: false }))).toEqual(["getWeather"]);
    expect(called(compose({ tools, toolChoice: { name: "send_email" } }))).toEqual(["send_email"]);
    expect(types(compose({ tools, toolChoice: "none" }))).toEqual(["text"]);
  });

  test("results end the loop, unless a call is required", () => {
    expect(textOf(compose({ tools, messages }))).toContain("`getWeather` returned: Sleet, 2 °C");
    expect(JSON.parse(textOf(compose({ tools, messages, json: { param: "p" } })))).toHaveProperty("answer");
    expect(called(compose({ tools, messages, toolChoice: "required" }))).toEqual(["get_time"]);
  });

  test("a tool with no parameters gets an empty object", () => {
    expect(textOf(compose({ tools: [{ name: "ping", param: "p" }] }))).toBe("{}");
  });
});

describe("scripts", () => {
  test("each part is sent as written", () => {
    const canned = {
      reasoning: "Hm",
      chunks: ["a", "", "b"],
      toolCalls: [{ id: "x", name: "f", arguments: "{" }],
    };
    expect(partsOf(compose({ canned, format: "messages" }))).toEqual([
      { type: "reasoning", pieces: ["Hm"] },
      { type: "text", pieces: ["a", "", "b"] },
      { type: "tool", id: "x", name: "f", pieces: ["{"] },
    ]);
    expect(textOf(compose({ canned: { json: null } }))).toBe("null");
    expect(textOf(compose({ canned: { text: "" } }))).toBe("");
    expect(types(compose({ canned: { refusal: "No." } }))).toEqual(["refusal"]);
  });

  test("with no content, it is generated", () => {
    const answer = compose({ canned: { finish: "content_filter", usage: { input: 1, output: 2 } } });
    expect(textOf(answer)).toBe(textOf(compose()));
    expect(answer.choices[0].finish).toBe("content_filter");
    expect(answer.usage).toEqual({ input: 1, output: 2, reasoning: 0 });
  });

  test("Completions gets calls as text", () => {
    const answer = compose({
      format: "completions",
      canned: { toolCalls: [{ name: "f", arguments: { a: 1 } }] },
    });
    expect(JSON.parse(textOf(answer))).toEqual({ name: "f", arguments: { a: 1 } });
    expect(answer.choices[0].finish).toBe("stop");
  });

  test.each([
    [{ text: "a", json: {} }, "json: is sent as the text"],
    [{ text: "a", chunks: ["b"] }, "chunks: do not join"],
    [{ refusal: "No", text: "a" }, "refusal: takes the place"],
    [{ text: "a", finish: "tool_calls" }, "no toolCalls"],
    [{ usage: { output: 1, reasoning: 2 } }, "includes reasoning"],
    [{ usage: { total: 1 } }, "usage.total: unknown key"],
    [{ json: () => 1 }, "cannot be written as JSON"],
  ])("a contradiction is refused (%#)", (canned, reason) => {
    expect(() => validate(cannedReplySchema(), canned, "reply")).toThrow(reason);
  });

  test("every part is optional", () => {
    expect(validate(cannedReplySchema(), {}, "reply")).toEqual({});
  });
});
