import { expect, test } from "vitest";
import { tapeFor } from "../support/http.js";
import { openaiFor, said } from "../support/targets.js";

const toolCalls = ["Oslo", "Bergen"].map((city) => ({ name: "book", arguments: { city } }));
const FAULTS = { faults: ["truncate", "quirk"], positions: "every" };

/** Like Codex: it keeps each item that arrived whole, runs those calls, and asks again if the stream broke. */
const agent = (resultOf, arrange) => async (scope) => {
  const input = said("Book both");
  const booked = [];
  const ids = new Set();
  for (;;) {
    const items = [];
    let isWhole = false;
    const { responses } = openaiFor(scope, "openai");
    for await (const { type, item } of await responses.create({ model: "gpt-test", input, stream: true })) {
      if (type === "response.output_item.done") items.push(item);
      isWhole ||= type === "response.completed";
    }
    const calls = items.filter(({ type }) => type === "function_call");
    if (isWhole && calls.length === 0) return { booked: booked.sort(), text: items[0].content[0].text };
    const results = calls.map(({ call_id, arguments: json }) => {
      if (ids.has(call_id)) throw new Error("a call id came twice");
      ids.add(call_id);
      if (!json.endsWith("}"))
        return { type: "function_call_output", call_id, output: "That is not valid JSON" };
      booked.push(JSON.parse(json).city);
      return { type: "function_call_output", call_id, output: resultOf(booked.at(-1)) };
    });
    input.push(...items, ...arrange(results));
  }
};

let runs = 0;
let bookings = 0;

test.each([
  ["results that differ", (city) => `Booked ${city}`, (results) => results],
  [
    "results that change more than the clean runs show",
    () => (bookings++ % 7 < 4 ? `Chunk ${bookings}` : "Chunk fade"),
    (results) => results,
  ],
  ["results that are all the same", () => "ok", (results) => results],
  [
    "results in any order",
    (city) => `Booked ${city}`,
    (results) => (runs++ % 3 ? results : results.reverse()),
  ],
])("an agent with %s is given only the calls that it has yet to run", async (_way, resultOf, arrange) => {
  const tape = (await tapeFor()).script([{ text: "On it.", toolCalls }, "Done."]);
  const report = await tape.sweep(agent(resultOf, arrange), FAULTS);
  expect(report.expected).toEqual({ booked: ["Bergen", "Oslo"], text: "Done." });
  expect([report.findings, report.unjudged], String(report)).toEqual([[], []]);
  expect(report.runs.filter(({ outcome }) => outcome !== "recovered")).toEqual([]);
});
