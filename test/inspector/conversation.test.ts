import { spawnSync } from "node:child_process";
import { generateText, stepCountIs, streamText, tool } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { VIEW_SCHEMAS } from "../../src/inspection/views.js";
import { LIMITS } from "../../src/support/limits.js";
import { literal, PYTHON, TYPESCRIPT } from "../../src/support/literal.js";
import { STREAMED_AND_PLAIN, TITLE } from "../support/contract.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, post, tapeFor } from "../support/http.js";
import { sharedTape } from "../support/targets.js";
import { read, runAgent, send, streamed, TRIP } from "./traffic.js";

const shared = sharedTape();

async function turnsOf(tape, id, list = "requests") {
  return VIEW_SCHEMAS.Conversation.parse(await read(tape, `${list}/${id}/conversation`)).turns;
}

/** For each turn, the roles of what it adds. */
const rolesIn = (turns) => turns.map(({ added }) => added.map(({ role }) => role).join(" "));

/** Each request as "conversation.turn", and with "r" if it is a retry. */
async function positionsIn(tape) {
  await turnsOf(tape, tape.requests[0].id);
  const { rows } = await read(tape, "feed");
  const firsts = [...new Set(rows.map(({ conversation }) => conversation))];
  return rows
    .map(
      ({ conversation, turn, isRetry }) =>
        `${"ABCDE"[firsts.indexOf(conversation)]}${turn}${isRetry ? "r" : ""}`,
    )
    .join(" ");
}

/** A strict scope, set up by the copied test of a request or a cassette. */
async function copyOf(tape, id, list = "requests") {
  const { typescript, notes } = VIEW_SCHEMAS.TestCode.parse(await read(tape, `${list}/${id}/test`));
  const scope = shared.tape.scope({ strict: true });
  new Function("tape", typescript)(scope);
  return { scope, typescript, notes };
}

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const talk = (tape, ...messages) => send(tape, { model: "gpt-test", messages });

test.each(STREAMED_AND_PLAIN.filter(({ client }) => client.vercel && client.endings.tools))(
  `an SDK's tool loop is one conversation, and its copied test repeats it: ${TITLE}`,
  async (target) => {
    const run = async (tape) => {
      const any = tool({ inputSchema: z.looseObject({}), execute: async () => "yes" });
      const { steps } = await (target.stream ? streamText : generateText)({
        model: target.client.vercel(tape, target),
        prompt: "Plan my trip",
        tools: { forecast: any, trains: any },
        maxOutputTokens: 2048,
        stopWhen: stepCountIs(5),
        providerOptions: target.vercelOptions,
      });
      return (await steps).map(({ text, toolCalls }) => [text, toolCalls.map(({ input }) => input)]);
    };
    const tape = shared.tape
      .scope()
      .script(TRIP)
      .fail({ type: "status", status: 429, retryAfterMs: 1 }, { nth: 2 });
    const seen = await run(tape);
    expect(await positionsIn(tape)).toBe("A1 A2 A2r A3");
    const turns = await turnsOf(tape, tape.requests[0].id);
    // A reference to an item that the server does not store is shown, as a placeholder.
    const added = turns.map((turn) => turn.added.filter(({ attachments }) => !attachments?.length));
    expect(added.map((messages) => messages.map(({ role }) => role))).toEqual([["user"], ["tool"], ["tool"]]);

    const { scope } = await copyOf(tape, tape.requests[1].id);
    expect(await run(scope)).toEqual(seen);
    expect(scope.requests.map(({ status }) => status)).toEqual([200, 429, 200, 200]);
    scope.verify();
  },
);

describe("requests are grouped", () => {
  test("apart for two runs of one test, and by their answers when they interleave", async () => {
    const tape = shared.tape
      .scope()
      .script([...TRIP, ...TRIP, "Heads", "Tails"])
      .reply("ok");
    await runAgent(tape);
    await runAgent(tape);
    await talk(tape, user("Toss"));
    await talk(tape, user("Toss"));
    await talk(tape, user("Toss"), assistant("Heads"), user("Again"));
    await talk(tape, user("Toss"), assistant("Tails"), user("Again"));
    expect(await positionsIn(tape)).toBe("A1 A2 A3 B1 B2 B3 C1 D1 C2 D2");
  });

  test("when the system prompt changes, or old messages are dropped", async () => {
    const tape = shared.tape.scope().script(["a", "b", "c"]);
    const system = (content) => ({ role: "system", content });
    await talk(tape, system("Triage"), user("1"));
    await talk(tape, system("Refunds"), user("1"), assistant("a"), user("2"));
    await talk(tape, system("Refunds"), user("2"), assistant("b"), user("3"));
    const turns = await turnsOf(tape, tape.requests[0].id);
    expect(rolesIn(turns)).toEqual(["system user", "system user", "user"]);
    expect(turns.map(({ isRewritten }) => isRewritten)).toEqual([false, false, true]);
  });

  test("with an answer shown again if the client changed it", async () => {
    const tape = shared.tape.scope().reply("The truth");
    await talk(tape, user("1"));
    await talk(tape, user("1"), assistant("A fib"), user("2"));
    expect(rolesIn(await turnsOf(tape, tape.requests[0].id))).toEqual(["user", "assistant user"]);
  });

  test("behind a failed request, if they send it again with a nudge", async () => {
    const tape = shared.tape.scope().script(["a", "b"]).fail("status", { nth: 2 });
    const history = [user("1"), assistant("a"), user("2"), user("Please try again")];
    for (const length of [1, 3, 4]) await talk(tape, ...history.slice(0, length));
    expect(await positionsIn(tape)).toBe("A1 A2 A3");
  });

  test("not by their opening words alone, if they go to another model", async () => {
    const tape = shared.tape.scope().reply("Hello");
    await talk(tape, user("Hi"));
    await send(tape, { model: "other", messages: [user("Hi"), assistant("Good day"), user("Bye")] });
    expect(await positionsIn(tape)).toBe("A1 B1");
  });

  test("never across scopes, nor by a tool call's id alone", async () => {
    const root = await tapeFor();
    root.reply({ toolCalls: [{ id: "call_1", name: "look" }] });
    await talk(root.scope(), user("1"));
    await talk(root, user("2"));
    const call = { id: "call_1", type: "function", function: { name: "other", arguments: "{}" } };
    await talk(
      root,
      user("1"),
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: "call_1", content: "x" },
    );
    expect(await positionsIn(root)).toBe("A1 B1 C1");
  });

  test.each(["previous_response_id", "conversation"])("by %s, in the log and in cassettes", async (field) => {
    const provider = shared.tape.scope().script(["a", "b", "c"]);
    const tape = await tapeFor({
      cassettes: scratchFolder(),
      record: "openai",
      upstream: `${provider.url}/openai`,
    });
    const call = async (path, body) => (await post(`${tape.url}/openai/v1/${path}`, body)).json();
    let id = field === "conversation" ? (await call("conversations", {})).id : undefined;
    for (const input of ["Start", "Go on", "Go on then"]) {
      const response = await call("responses", { model: "gpt-test", input, [field]: id });
      if (field !== "conversation") id = response.id;
    }
    const { rows } = await read(tape, "cassettes");
    const all = [
      await turnsOf(provider, provider.requests.at(-1).id),
      await turnsOf(tape, tape.requests.at(-1).id),
      await turnsOf(tape, rows.find(({ prompt }) => prompt === "Start").id, "cassettes"),
    ];
    for (const turns of all) {
      expect(turns.map(({ added }) => added.map(({ text }) => text))).toEqual([
        ["Start"],
        ["Go on"],
        ["Go on then"],
      ]);
    }
  });
});

describe("a copied test", () => {
  test("repeats a conversation that ends in a fault", async () => {
    const tape = shared.tape.scope().script(TRIP.slice(0, 1)).reply("Never whole");
    tape.fail("reset", { nth: 2 }).fail({ type: "status", status: 500 }, { nth: 3 });
    const seen = await runAgent(tape);
    const { scope } = await copyOf(tape, tape.requests[0].id);
    expect(await runAgent(scope)).toEqual(seen);
    scope.verify();
  });

  test("leaves out the requests that came between, by a condition", async () => {
    const run = async (tape) =>
      [
        await talk(tape, user("1")),
        await send(tape, ask("A title, please", { model: "small" })),
        await talk(tape, user("1"), assistant("a"), user("2")),
      ].map((body) => JSON.parse(body).choices[0].message.content);
    const tape = shared.tape.scope().script(["a", "Title", "b"]);
    await run(tape);
    const { scope, notes } = await copyOf(tape, tape.requests[0].id);
    expect([await run(scope.reply("Other")), notes]).toEqual([["a", "Other", "b"], []]);
  });

  test("rebuilds from the history the turns that have left the log", async () => {
    const tape = (await tapeFor()).script(["a", "b", "c"]);
    // Of requests this large, the log keeps only the latest.
    const history = [
      user("word ".repeat(LIMITS.logBytes / 32)),
      assistant("a"),
      user("2"),
      assistant("b"),
      user("3"),
    ];
    for (const length of [1, 3, 5]) await talk(tape, ...history.slice(0, length));
    const { typescript, notes } = await copyOf(tape, 3);
    expect([typescript, notes]).toEqual([
      expect.stringContaining('["a", "b", "c"]'),
      [expect.stringContaining("left the log")],
    ]);
  });

  test("of a cassette has its failed take as a step, and its broken one as a fault", async () => {
    const cassettes = scratchFolder();
    const cassette = cassetteOf(ask("Hi"), "", "", "Hello", "Another run's");
    Object.assign(cassette.takes[0], { status: 503, frames: [[0, '{"error":{"message":"Busy"}}']] });
    Object.assign(cassette.takes[1], { ending: "reset", frames: [[0, "{"]] });
    writeFile(cassettes, "a.json", cassette);
    const tape = await tapeFor({ cassettes });
    const { scope } = await copyOf(tape, (await read(tape, "cassettes")).rows[0].id, "cassettes");
    const next = () => send(scope, ask("Hi")).catch(() => "");
    expect([await next(), await next(), await next()]).toEqual([
      '{"error":{"message":"Busy"}}',
      "",
      expect.stringContaining("Hello"),
    ]);
    scope.verify();
  });

  test("keeps long numbers and broken arguments, and says what it cannot repeat", async () => {
    const calls = ['{"id":1234567890123456789}', '{"a":'].map((json) => ({ name: "find", arguments: json }));
    const tape = shared.tape.scope().reply({ text: `sk-proj-${"a1B2".repeat(10)}`, toolCalls: calls });
    await send(tape, streamed("Find"));
    const { scope, notes } = await copyOf(tape, tape.requests[0].id);
    const { message } = (await (await chat(scope, ask("Find"))).json()).choices[0];
    expect(message.tool_calls.map((call) => call.function)).toEqual(calls);
    expect(notes).toEqual([expect.stringContaining("redacted")]);
  });
});

describe("any JSON value, written as code, reads back the same", () => {
  const json = fc.jsonValue({ maxDepth: 4, stringUnit: "binary" });
  const values = JSON.parse(
    JSON.stringify([JSON.parse('{"__proto__":1}'), ...fc.sample(json, { seed: 1, numRuns: 300 })]),
  );

  test("in TypeScript", () => {
    expect(JSON.stringify(new Function(`return ${literal(values, TYPESCRIPT)}`)())).toBe(
      JSON.stringify(values),
    );
  });

  test.skipIf(spawnSync("python3", ["--version"]).error)("in Python, if python3 is on PATH", () => {
    const program =
      "import ast, json, sys; print(json.dumps(ast.literal_eval(sys.stdin.buffer.read().decode())))";
    const { stdout } = spawnSync("python3", ["-c", program], {
      input: literal(values, PYTHON),
      encoding: "utf8",
    });
    expect(JSON.parse(stdout)).toEqual(values);
  });
});
