import { expect, test } from "vitest";
import { scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, tapeFor } from "../support/http.js";

const RULES =
  '[{ "reply": { "toolCalls": [{ "name": "find", "arguments": { "id": 9007199254740993123, "n": 2 } }] } }]';

test.for([
  ["a.json", `{ "seed": 1, "rules": ${RULES} }`],
  ["a.yaml", `seed: 1\nrules: ${RULES}`],
])("an integer that a double would round stays exact in %s", async ([name, text]) => {
  const tape = await tapeFor({ config: writeFile(scratchFolder(), name, text) });
  const tools = [{ type: "function", function: { name: "find" } }];
  const { message } = (await (await chat(tape, ask("Hi", { tools }))).json()).choices[0];
  expect(message.tool_calls[0].function.arguments).toBe('{"id":9007199254740993123,"n":2}');
});
