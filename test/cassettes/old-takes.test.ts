import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../commands/support.js";
import { cassetteFiles, readCassettes } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";

/** Two turns, of which the second sends the first's answer back. */
async function converse(tape, system = "Be brief.", question = "Hi") {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: question },
  ];
  messages.push({ role: "assistant", content: await answerOf(chat(tape, ask("", { messages }))) });
  await answerOf(chat(tape, ask("", { messages: [...messages, { role: "user", content: "More" }] })));
}

const answersIn = (cassettes) =>
  readCassettes(cassettes).flatMap(({ takes }) =>
    takes.map(({ frames }) => JSON.parse(frames[0][1]).choices[0].message.content),
  );

/** Runs a test's body in a scope while recording. */
async function run(cassettes, answers, body, { scope = "test", passed = true, ...options } = {}) {
  const { tape, upstream } = await recording(answering(...answers), { cassettes, ...options });
  const own = tape.scope(scope);
  await body(own);
  await own.close({ passed });
  await tape.close();
  return upstream.requests.length;
}

test("a test that is recorded under a new prompt and passes keeps its file, and none of its old takes", async () => {
  const { cassettes } = project();
  await run(cassettes, ["old 1", "old 2", "old 3"], async (tape) => {
    await converse(tape);
    await answerOf(chat(tape, ask("No longer asked")));
  });
  const [name] = cassetteFiles(cassettes);
  await run(cassettes, ["new 1", "new 2"], (tape) => converse(tape, "Be kind."));
  expect([cassetteFiles(cassettes), answersIn(cassettes)]).toEqual([[name], ["new 1", "new 2"]]);
  expect(readFileSync(join(cassettes, name), "utf8")).not.toContain("brief");
});

test("what it still plays stays, but not the takes of a request that it repeats less often", async () => {
  const { cassettes } = project();
  const asking =
    (...questions) =>
    async (tape) => {
      for (const question of questions) await answerOf(chat(tape.scope(), ask(question)));
    };
  const inOneScope =
    (...questions) =>
    async (tape) => {
      for (const question of questions) await answerOf(chat(tape, ask(question)));
      await tape.reset();
      await asking("C")(tape);
    };
  await run(cassettes, ["a1", "a2", "a3", "c"], inOneScope("A", "A", "A"));
  await run(cassettes, ["b"], inOneScope("A", "A", "B"));
  expect(answersIn(cassettes)).toEqual(["a1", "a2", "b", "c"]);
});

test.each([
  ["fails", { passed: false }, "Be kind.", 4],
  ["shares its folder", { scope: { folder: "test" } }, "Be kind.", 4],
  ["records nothing", {}, undefined, 2],
])("a test that %s removes nothing", async (_name, options, system, count) => {
  const { cassettes } = project();
  await run(cassettes, ["old 1", "old 2"], converse);
  const first = ask("", {
    messages: [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Hi" },
    ],
  });
  await run(
    cassettes,
    ["new 1", "new 2"],
    (tape) => (system ? converse(tape, system) : answerOf(chat(tape, first))),
    options,
  );
  expect(answersIn(cassettes)).toHaveLength(count);
});

test("in a shared folder, only the turns go that sent a replaced answer back", async () => {
  const { cassettes } = project();
  const scope = { folder: "" };
  await run(
    cassettes,
    ["old 1", "old 2", "other 1", "other 2"],
    async (tape) => {
      await converse(tape);
      await converse(tape, "Be loud.");
    },
    { scope },
  );
  await run(cassettes, ["new 1", "new 2"], converse, { scope, overwrite: true });
  expect(answersIn(cassettes)).toEqual(["new 1", "other 1", "other 2", "new 2"]);
});

test("an edited request makes its takes stale, and recording renews just those", async () => {
  const { cassettes, run: cli, json } = project();
  const both = (system) => async (tape) => {
    await converse(tape, system);
    await converse(tape, "Be loud.", "Untouched");
  };
  await run(cassettes, ["same", "old 2", "other 1", "other 2"], both("Be brief."));
  const path = join(cassettes, cassetteFiles(cassettes)[0]);
  writeFileSync(path, readFileSync(path, "utf8").replace("brief", "kind"));
  expect((await json(["ls"])).data.map(({ stale }) => stale)).toEqual([true, true, false, false]);
  expect((await cli(["ls"])).stdout.match(/200 stale/g)).toHaveLength(2);

  const replaying = await tapeFor({ cassettes });
  await both("Be kind.")(replaying);
  expect(replaying.requests.map(({ stale }) => stale)).toEqual([true, true, false, false]);

  expect(await run(cassettes, ["same", "new 2"], both("Be kind."))).toBe(2);
  expect(answersIn(cassettes)).toEqual(["same", "new 2", "other 1", "other 2"]);
  expect((await json(["ls"])).data.map(({ stale }) => stale)).toEqual([false, false, false, false]);
});
