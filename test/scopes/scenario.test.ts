// clients/python/tests/test_scenario.py runs the same scenario from pytest.
import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import OpenAI from "openai";
import { afterAll, describe, expect } from "vitest";
import { tapeTest } from "../../src/api/vitest.js";
import { connectTape, startTape } from "../../src/index.js";

const provider = await startTape({ rules: [{ reply: "Recorded." }] });
const cassettes = await mkdtemp(join(tmpdir(), "tokentape-scenario-"));
afterAll(async () => {
  await provider.close();
  rmSync(cassettes, { recursive: true });
});

const env = { OPENAI_API_KEY: "made-up-key" };
const inVitest = tapeTest({ cassettes, record: "openai", upstream: `${provider.url}/openai`, env });
const connected = inVitest.extend({
  tape: async ({ tapeServer, task }, use) => {
    const tape = await (await connectTape(tapeServer.url)).scope({ test: ["connected", task.name] });
    await use(tape);
    await tape.close();
    await tape.verify();
  },
});

async function ask(tape, content) {
  const client = new OpenAI({ baseURL: tape.baseURL("openai"), apiKey: "test" });
  const messages = [{ role: "user", content }];
  let text = "";
  for await (const chunk of await client.chat.completions.create({ model: "gpt-4o", messages, stream: true }))
    text += chunk.choices[0]?.delta.content ?? "";
  return text;
}

describe.each([
  ["Vitest", inVitest],
  ["connectTape", connected],
])("from %s", (_name, test) => {
  test("a script", async ({ tape }) => {
    await tape.script({ prompt: "Count" }, ["One.", "Two."]);
    expect([await ask(tape, "Count"), await ask(tape, "Count")]).toEqual(["One.", "Two."]);
  });

  test("a queued 429", async ({ tape }) => {
    await tape.reply("Sunny.");
    await tape.fail({ type: "status", status: 429, retryAfterMs: 1 });
    expect(await ask(tape, "Weather?")).toBe("Sunny.");
    expect((await tape.requests).map(({ status }) => status)).toEqual([429, 200]);
  });

  test("an error in mid-stream", async ({ tape }) => {
    await tape.reply("It is sunny and warm today.");
    await tape.fail({ type: "error", after: 3, message: "Overloaded" });
    await expect(ask(tape, "Weather?")).rejects.toThrow("Overloaded");
    expect((await (await tape.requests)[0].ended).outcome).toBe("faulted");
  });

  test("record, then strict replay", async ({ tape }) => {
    provider.reset();
    expect(await ask(tape, "Weather?")).toBe("Recorded.");
    await tape.reset();
    await tape.configure({ record: false, strict: true });
    expect(await ask(tape, "Weather?")).toBe("Recorded.");
    await expect(ask(tape, "Something else?")).rejects.toThrow("404");
    await expect(async () => tape.verify()).rejects.toThrow("no cassette");
    expect(provider.requests).toHaveLength(1);
    await tape.reset();
  });

  test("a sweep", async ({ tape }) => {
    await tape.reply({ chunks: ["It ", "is ", "sunny."] });
    const faults = [
      { type: "truncate", after: 2 },
      { type: "error", after: 2 },
    ];
    const report = await tape.sweep((scope) => ask(scope, "Weather?"), { faults });
    expect(report).toMatchObject({ ok: false, expected: "It is sunny." });
    expect(report.runs).toMatchObject([{ outcome: "wrong", result: "It " }, { outcome: "raised" }]);
  });
});
