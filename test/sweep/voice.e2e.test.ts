import { describe, expect, test } from "vitest";
import { tapeFor } from "../support/http.js";
import { agentCall, liveCall, RESULT, realtimeClient, SCRIPT } from "../websocket/voice.js";

describe.each([
  ["the Agents SDK", agentCall, 12],
  ["@google/genai", liveCall, 3],
])("%s", (_name, call, after) => {
  test.each([
    ["once it is sent", []],
    ["while it is sent", [{ type: "stall", after }]],
  ])("has no finding, with an answer that is spoken over %s", async (_when, faults) => {
    const tape = await tapeFor();
    tape.script(SCRIPT);
    if (faults.length > 0) tape.rule({ when: { toolResult: "sunny" }, faults });
    const report = await tape.sweep(async (scope) => (await call(scope)).result);
    expect(report).toMatchObject({ findings: [], unjudged: [], expected: RESULT });
    expect(new Set(report.runs.map(({ outcome }) => outcome))).toEqual(new Set(["raised", "recovered"]));
  });
});

test("a client that takes any end for a whole answer is found out", async () => {
  const tape = (await tapeFor()).reply("One two three four five.");
  const report = await tape.sweep(
    async (scope) => {
      const client = await realtimeClient(scope);
      client.say("Count");
      return (await client.until("response.done")).response.output[0].content[0].transcript;
    },
    { faults: ["length", "error", "disconnect"] },
  );
  expect(new Set(report.findings.map(({ fault }) => fault.type))).toEqual(new Set(["length", "error"]));
});
