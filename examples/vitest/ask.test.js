import { tapeTest } from "tokentape/vitest";
import { expect } from "vitest";
import { ask } from "../careful/chat.js";

const test = tapeTest();

test.concurrent("returns the answer", async ({ tape }) => {
  tape.reply(/angina/, "Chest pain.");
  expect(await ask(tape.baseURL("avey"), "What is angina?")).toBe("Chest pain.");
});

test.concurrent("retries after a rate limit", async ({ tape }) => {
  tape.reply("Chest pain.").fail({ type: "status", status: 429, retryAfterMs: 10 });
  expect(await ask(tape.baseURL("avey"), "What is angina?")).toBe("Chest pain.");
  expect(tape.requests.map(({ status }) => status)).toEqual([429, 200]);
});

test.concurrent("refuses half an answer", async ({ tape }) => {
  tape.fail({ type: "truncate", after: 3 });
  await expect(ask(tape.baseURL("avey"), "What is angina?")).rejects.toThrow("incomplete");
});

test.concurrent("survives every fault", { timeout: 60_000 }, async ({ tape }) => {
  const report = await tape.sweep((scope) => ask(scope.baseURL("avey"), "What is angina?"));
  expect(report.ok, String(report)).toBe(true);
});
