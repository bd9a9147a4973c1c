import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { post } from "../support/http.js";
import { sharedTape } from "../support/targets.js";
import { read } from "./traffic.js";

const shared = sharedTape();

const TOOLS = ["forecast", "trains"];
const said = (role, content) => ({ role, content });

/** For each format: its path, and a request for these messages. */
const FORMATS = {
  chat: (messages, stream) => [
    "openai/v1/chat/completions",
    {
      model: "gpt-test",
      stream,
      messages,
      tools: TOOLS.map((name) => ({ type: "function", function: { name } })),
    },
  ],
  responses: (input, stream) => ["openai/v1/responses", { model: "gpt-test", stream, input, store: false }],
  messages: (messages, stream) => [
    "anthropic/v1/messages",
    { model: "claude-test", max_tokens: 4000, stream, messages },
  ],
  gemini: (messages, stream) => [
    `gemini/v1beta/models/gemini-2.0-flash:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    {
      contents: messages.map(({ role, content }) => ({
        role: role === "user" ? role : "model",
        parts: [{ text: content }],
      })),
    },
  ],
};

const words = fc
  .array(fc.constantFrom("Sun", " rain", ' "so"', "\n", " ☂", "\\", " 12", " Überall", "."), {
    minLength: 6,
    maxLength: 14,
  })
  .map((pieces) => pieces.join(""));
const call = fc.record({
  name: fc.constantFrom(...TOOLS),
  arguments: fc.record({ city: words, on: fc.option(fc.boolean()) }),
});
const step = fc.oneof(
  words,
  fc.record({ chunks: fc.array(words, { minLength: 4, maxLength: 6 }) }),
  fc.record({ text: words, toolCalls: fc.array(call, { minLength: 1, maxLength: 2 }) }),
  fc.record({ text: words, finish: fc.constant("length") }),
);
const placed = (...types) =>
  fc.record({ type: fc.constantFrom(...types), after: fc.constantFrom(undefined, 1, 2) });
const anyReplyFault = fc.oneof(
  fc.record({ type: fc.constant("status"), status: fc.constantFrom(429, 500) }),
  fc.record({ type: fc.constantFrom("length", "filter", "error") }),
);
const streamFault = fc.oneof(
  anyReplyFault,
  placed("length", "duplicate", "swap", "drop", "truncate", "disconnect", "malformed", "error"),
);

/** After a request that went wrong, the app sends it again if it `retries`, and else carries on from what it has. */
const conversation = fc.boolean().chain((stream) =>
  fc.record({
    stream: fc.constant(stream),
    format: fc.constantFrom(...Object.keys(FORMATS)),
    script: fc.array(step, { maxLength: 4 }),
    requests: fc.array(
      fc.record({
        fault: fc.option(stream ? streamFault : anyReplyFault, { freq: 2 }),
        retries: fc.boolean(),
      }),
      { minLength: 1, maxLength: 5 },
    ),
  }),
);

/** A step keeps no ids or usage, and padding is drawn anew. */
function withoutIds(body) {
  return body
    .replace(/"(\w*id|responseId|obfuscation|system_fingerprint)":\s*"[^"]*"?/g, '"$1":""')
    .replace(/(tokens|TokenCount|tokenCount)":\s*\d+/g, '$1":0')
    .replace(/ +\}/g, "}");
}

async function bodyOf(response) {
  let body = "";
  try {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) body += text;
  } catch {
    body += "(broken)";
  }
  return body;
}

async function converse(tape, { format, stream, requests }) {
  const messages = [said("user", "Tell me about trains")];
  const seen = [];
  for (const [index, { fault, retries }] of requests.entries()) {
    const [path, body] = FORMATS[format](messages, stream);
    const response = await post(`${tape.url}/${path}`, body, {
      headers: { "anthropic-version": "2023-06-01" },
    });
    const bytes = await bodyOf(response);
    const { answer, outcome } = await tape.requests[index].ended;
    // Where nothing counts the deltas, a step may cut its text in another way.
    seen.push([response.status, withoutIds(fault ? bytes : JSON.stringify(answer))]);
    if (fault && retries && outcome === "faulted") continue;
    messages.push(
      ...(answer?.text ? [said("assistant", answer.text)] : []),
      said("user", `Please continue, ${index}.`),
    );
  }
  return seen;
}

/** What the app saw, and the copied test of it. */
async function original(played) {
  const tape = shared.tape.scope();
  if (played.script.length > 0) tape.script(played.script);
  for (const [index, { fault }] of played.requests.entries()) if (fault) tape.fail(fault, { nth: index + 1 });
  const seen = await converse(tape, played);
  return { seen, ...(await read(tape, `requests/${tape.requests[0].id}/test`)) };
}

async function expectRepeat(scope, played, { seen, notes }) {
  expect(notes).toEqual([]);
  expect(await converse(scope, played)).toEqual(seen);
  scope.verify();
}

const RUN_LINES = `
import json, sys
from tokentape.control import Control
from tokentape.tape import Tape

for url, lines in json.load(sys.stdin.buffer):
    control = Control(url, None)
    exec(lines, {"tape": Tape.described(control, control.call(url, "GET", "scope"))})
`;

describe("for random conversations and faults, the copied lines give the same responses", () => {
  test("in TypeScript", async () => {
    await fc.assert(
      fc.asyncProperty(conversation, async (played) => {
        const copied = await original(played);
        const scope = shared.tape.scope({ strict: true });
        new Function("tape", copied.typescript)(scope);
        await expectRepeat(scope, played, copied);
      }),
      { seed: 24, numRuns: 80 },
    );
  });

  test.skipIf(spawnSync("python3", ["--version"]).error)("in Python, if python3 is on PATH", async () => {
    const cases = [];
    for (const played of fc.sample(conversation, { seed: 25, numRuns: 30 }))
      cases.push({ played, copied: await original(played), scope: shared.tape.scope({ strict: true }) });
    const python = promisify(execFile)("python3", ["-B", "-c", RUN_LINES], { cwd: "clients/python/src" });
    python.child.stdin.end(JSON.stringify(cases.map(({ scope, copied }) => [scope.url, copied.python])));
    await python;
    for (const { scope, played, copied } of cases) await expectRepeat(scope, played, copied);
  });
});
