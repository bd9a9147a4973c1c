import { expect, test } from "vitest";
import { CODECS } from "../../src/protocols/index.js";
import { operationAt } from "../support/operations.js";
import { REQUESTS } from "./harness.js";

const user = { role: "user", content: "Hi" };
const chatCall = {
  role: "assistant",
  tool_calls: [{ id: "a", type: "function", function: { name: "f", arguments: "{}" } }],
};
const toolUse = { role: "assistant", content: [{ type: "tool_use", id: "a", name: "f", input: {} }] };
const toolResult = { type: "tool_result", tool_use_id: "a", content: "42" };
const output = { type: "function_call_output", call_id: "a", output: "42" };
const schema = { type: "object" };

test.each([
  ["chat", { model: undefined }, "model"],
  ["chat", { messages: [] }, "messages"],
  ["chat", { messages: [{ role: "robot", content: "x" }] }, "messages[0].role"],
  ["chat", { messages: [{ role: "user", content: 1 }] }, "messages[0].content"],
  ["chat", { messages: [{ role: "user", content: [{ type: "text" }] }] }, "messages[0].content[0].text"],
  ["chat", { messages: [user, { role: "tool", tool_call_id: "a", content: "" }] }, "messages.[1].role"],
  ["chat", { messages: [user, chatCall, user] }, "messages.[2].role"],
  ["chat", { tools: [{ type: "function", function: { name: "a b" } }] }, "tools[0].function.name"],
  ["chat", { tool_choice: { type: "function", function: { name: "f" } } }, "tool_choice"],
  ["chat", { tool_choice: "any" }, "tool_choice"],
  ["chat", { stream_options: { include_usage: true } }, "stream_options"],
  ["chat", { n: 129 }, "n"],
  ["chat", { temperature: 2.5 }, "temperature"],
  ["responses", { model: undefined }, "model"],
  ["responses", { input: undefined }, "input"],
  ["responses", { input: [{ role: "tool", content: "x" }] }, "input[0].role"],
  [
    "responses",
    { input: [{ role: "user", content: [{ type: "text", text: "x" }] }] },
    "input[0].content[0].type",
  ],
  ["responses", { input: [output] }, "input[0].call_id"],
  [
    "responses",
    { input: [{ type: "function_call", call_id: "a", name: "f", arguments: "" }] },
    "input[0].call_id",
  ],
  ["responses", { tools: [{ type: "function", function: { name: "f" } }] }, "tools[0].name"],
  ["responses", { tool_choice: { type: "function", name: "f" } }, "tool_choice"],
  ["responses", { text: { format: { type: "json_schema", name: "n" } } }, "text.format.schema"],
  ["completions", { prompt: undefined }, "prompt"],
  ["completions", { prompt: Array(17).fill("x"), n: 128 }, "prompt"],
])("%s refuses %j", (format, change, param) => {
  expect(() => CODECS[format].validate({ ...REQUESTS[format], ...change })).toThrow(
    expect.objectContaining({ status: 400, details: expect.objectContaining({ param }) }),
  );
});

test.each([
  [{ max_tokens: undefined }, "max_tokens: Field required"],
  [{ messages: [{ role: "user", content: [toolResult] }] }, "messages.0.content.0: unexpected `tool_use_id`"],
  [{ messages: [user, toolUse, user] }, "messages.1: `tool_use` ids were found without"],
  [{ tools: [{ name: "f" }] }, "tools.0.custom.input_schema: Field required"],
  [{ tool_choice: { type: "tool", name: "f" } }, "Tool 'f' not found"],
])("messages refuses %j", (change, message) => {
  expect(() => CODECS.messages.validate({ ...REQUESTS.messages, ...change })).toThrow(message);
});

test.each([
  ["chat", { mode: "private", temperature: null, tools: [{ type: "custom", custom: { name: "f" } }] }],
  ["responses", { input: [output], previous_response_id: "resp_1" }],
  ["responses", { input: [{ type: "item_reference", id: "fc_1" }, output] }],
  ["responses", { model: undefined, input: undefined, prompt: { id: "pmpt_1" } }],
  ["messages", { max_tokens: 0, tools: [{ type: "web_search_20250305", name: "web_search" }] }],
  ["completions", { prompt: [[1, 2], [3]] }],
])("%s accepts %j", (format, change) => {
  expect(() => CODECS[format].validate({ ...REQUESTS[format], ...change })).not.toThrow();
});

test.each([
  ["chat", { reasoning_effort: "none", stop: "x", n: 2 }, { effort: "none", stop: ["x"], choices: 2 }],
  [
    "chat",
    { response_format: { type: "json_schema", json_schema: { schema } }, max_completion_tokens: 5 },
    { json: { schema, param: "response_format.json_schema.schema" }, maxTokens: 5 },
  ],
  [
    "responses",
    {
      instructions: "Be brief",
      reasoning: { effort: "high" },
      tools: [{ type: "web_search" }, { type: "function", name: "f" }, { type: "function", name: "g" }],
      tool_choice: { type: "allowed_tools", mode: "required", tools: [{ type: "function", name: "g" }] },
    },
    {
      messages: [{ role: "system", text: "Be brief" }, { role: "user" }],
      effort: "high",
      tools: [{ name: "g", param: "tools[2].parameters" }],
      toolChoice: "required",
    },
  ],
  [
    "messages",
    { messages: [toolUse, { role: "user", content: [{ type: "text", text: "Go on" }, toolResult] }] },
    {
      messages: [
        { role: "assistant", toolCalls: [{ id: "a", name: "f", arguments: "{}" }] },
        { role: "tool", text: "42", callId: "a" },
        { role: "user", text: "Go on" },
      ],
    },
  ],
  [
    "messages",
    { thinking: { type: "adaptive" }, output_config: { format: { type: "json_schema", schema } } },
    { effort: "medium", json: { schema, param: "output_config.format.schema" } },
  ],
  ["completions", { prompt: ["a", "b"], n: 3 }, { choices: 6 }],
  ["completions", { prompt: [1, 2] }, { choices: 1 }],
])("%s reads %j", (format, change, prompt) => {
  expect(CODECS[format].readPrompt({ ...REQUESTS[format], ...change })).toMatchObject(prompt);
});

test.each([
  "/v1/threads/x/messages",
  "/v1/messages/count_tokens",
  "/v1/responses/resp_1",
  "/v1/organization/usage/completions",
])("%s is no generation endpoint", (path) => expect(operationAt(path).format).toBeUndefined());
