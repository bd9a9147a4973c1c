import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { openaiFor, said } from "../support/targets.js";
import { failureOf, INTERFACES } from "./interfaces.js";

const search = (query) => ({ toolCalls: [{ name: "search", arguments: { query } }] });

/** A plain agent loop. Returns each query, and then the answer. */
async function runAgent(tape) {
  const messages = said("Find it");
  const seen = [];
  for (;;) {
    const { choices } = await openaiFor(tape, "openai").chat.completions.create({
      model: "gpt-test",
      messages,
    });
    const { content, tool_calls: [call] = [] } = choices[0].message;
    if (!call) return [...seen, content];
    seen.push(JSON.parse(call.function.arguments).query);
    messages.push(
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: "none" },
    );
  }
}

describe.each(INTERFACES)("through $name", ({ open }) => {
  test("a script's steps are each used once, in order, in each scope apart", async () => {
    const { tape } = await open();
    await tape.script(/Find/, [search("a"), search("b"), "X"]);
    const scopes = [await tape.scope(), await tape.scope()];
    expect(await Promise.all(scopes.map(runAgent))).toEqual([
      ["a", "b", "X"],
      ["a", "b", "X"],
    ]);
    await tape.verify();
  });

  test("counted rules are not skipped by the loop guard", async () => {
    const { tape } = await open();
    for (const reply of [search("a"), search("b"), "X"]) await tape.rule({ reply, times: 1 });
    expect(await runAgent(tape)).toEqual(["a", "b", "X"]);
  });

  test("an unused step fails the verdict, also in a scope that began a script from above", async () => {
    const { tape } = await open({ rules: [{ when: "Shared", script: ["one", "two", "three"] }] });
    await tape.verify();
    await chat(tape, ask("Shared"));
    expect(await failureOf(() => tape.verify())).toBe("A script of 3 steps has 2 unused, from step 2 on.");
    await tape.reset();
    await tape.script(["never"]);
    await tape.close();
    expect(await failureOf(() => tape.verify())).toContain("1 unused");
  });

  test("a request that is refused, or that generates nothing, takes no step", async () => {
    const { tape } = await open();
    await tape.script(["first", { http: { status: 418, body: "tea" } }]);
    expect((await chat(tape, { model: "gpt-test" })).status).toBe(400);
    await openaiFor(tape, "openai").embeddings.create({ model: "text-embedding-3-small", input: "x" });
    expect(await answerOf(chat(tape, ask("Hi")))).toBe("first");
    expect((await chat(tape, ask("Hi"))).status).toBe(418);
  });
});

test("under any faults, a client that retries gets every step once, in order", async () => {
  const server = await tapeFor();
  const faults = fc.array(fc.constantFrom(undefined, "status", "error", "truncate", "malformed", "split"), {
    maxLength: 8,
  });
  const property = fc.asyncProperty(faults, async (plan) => {
    const steps = ["one", "two", "three", "four"];
    const tape = server.scope().script(steps);
    const answers = [];
    for (let attempt = 0; answers.length < steps.length; attempt++) {
      if (plan[attempt]) tape.fail(plan[attempt]);
      const text = await (await chat(tape, ask("Hi"))).text();
      const { outcome } = await tape.requests.at(-1).ended;
      if (outcome === "completed") answers.push(JSON.parse(text).choices[0].message.content);
    }
    expect(answers).toEqual(steps);
    tape.verify();
  });
  await fc.assert(property, { seed: 11, numRuns: 25 });
});
