import { describe, expect } from "vitest";
import { tapeTest } from "../../src/api/vitest.js";
import { answerOf, ask, chat } from "../support/http.js";

const test = tapeTest({ env: {} });

describe.concurrent("concurrent tests", () => {
  test.for([1, 2, 3, 4, 5, 6, 7, 8])("have their own rules and log: %i", async (number, { tape }) => {
    tape.reply(`answer ${number}`).fail({ type: "status", status: 500 + number });
    expect((await chat(tape, ask("Hi"))).status).toBe(500 + number);
    expect(await answerOf(chat(tape, ask("Hi")))).toBe(`answer ${number}`);
    expect(tape.requests).toHaveLength(2);
  });
});

test("a stream that is left open may still come to its fault", async ({ tape }) => {
  tape.fail([
    { type: "stall", after: 1, ms: 50 },
    { type: "error", after: 2 },
  ]);
  expect((await chat(tape, ask("Hi", { stream: true }))).status).toBe(200);
});
