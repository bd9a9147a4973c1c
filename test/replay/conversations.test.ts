import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CassetteWriter } from "../../src/cassettes/writer.js";
import { Registry } from "../../src/providers/registry.js";
import { project } from "../commands/support.js";
import { cassetteFiles, cassetteOf, readCassettes, scratchFolder } from "../support/folders.js";
import { answerOf, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";

const tools = [{ type: "function", function: { name: "read", description: "Reads. ".repeat(300) } }];

function turn(number, change = (message, _index) => message) {
  const messages = Array.from({ length: number * 2 }, (_, index) => {
    const role = index === 0 ? "system" : index % 2 ? "user" : "assistant";
    return change({ role, content: `Message ${index}. ${"Some words. ".repeat(400)}` }, index);
  });
  return { model: "m", tools, messages };
}

/** A folder with one conversation of so many turns. */
async function stored(count) {
  const cassettes = scratchFolder();
  const writer = new CassetteWriter(cassettes, new Registry());
  for (let number = 1; number <= count; number++)
    await writer.edit("", (draft) => draft.add(cassetteOf(turn(number), `answer ${number}`)));
  expect(cassetteFiles(cassettes)).toHaveLength(1);
  return { cassettes, writer, path: join(cassettes, cassetteFiles(cassettes)[0]) };
}

const answers = (tape, ...numbers) =>
  Promise.all(numbers.map((number) => answerOf(chat(tape, turn(number)))));

test.each([
  ["that only grows", (number) => turn(number)],
  [
    "whose cache mark moves",
    (number) =>
      turn(number, (message, index) =>
        index === number * 2 - 1 ? { ...message, cache_control: {} } : message,
      ),
  ],
  [
    "whose system prompt counts the turns",
    (number) =>
      turn(number, (message, index) => (index ? message : { ...message, content: `Turn ${number}` })),
  ],
])("a conversation %s takes less than twice its last request", async (_name, turnOf) => {
  const numbers = Array.from({ length: 10 }, (_, index) => index + 1);
  const { tape, replay, cassettes } = await recording(answering(...numbers.map(String)));
  for (const number of numbers) await answerOf(chat(tape, turnOf(number)));
  const again = await replay();
  const size = cassetteFiles(cassettes).reduce((sum, file) => sum + statSync(join(cassettes, file)).size, 0);
  expect(size).toBeLessThan(2 * JSON.stringify(turnOf(10)).length);
  for (const number of numbers.toReversed())
    expect(await answerOf(chat(again, turnOf(number)))).toBe(String(number));
});

test("a damaged file stops only its own conversation, until it is restored", async () => {
  const { cassettes, path } = await stored(3);
  const before = readFileSync(path);
  const tape = await tapeFor({ cassettes, strict: false });
  await answers(tape, 3);
  writeFileSync(path, `<<<<<<< ours\n${before}`);
  const refusal = expect.stringMatching(/it holds a merge conflict/);
  await vi.waitFor(async () => expect(await answers(tape, 1, 3)).toEqual([refusal, refusal]));
  expect((await chat(tape, { model: "m", messages: [{ role: "user", content: "Other" }] })).status).toBe(200);
  writeFileSync(path, before);
  await vi.waitFor(async () => expect(await answers(tape, 2, 3)).toEqual(["answer 2", "answer 3"]));
});

test("a file may be renamed, and saved in another layout", async () => {
  const { cassettes, path } = await stored(4);
  const reversed = (_name, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const text = JSON.stringify(JSON.parse(readFileSync(path, "utf8"), reversed), null, "\t");
  writeFileSync(path, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  renameSync(path, join(cassettes, "mine.json"));
  expect(await answers(await tapeFor({ cassettes }), 4, 3, 2, 1)).toEqual(
    [4, 3, 2, 1].map((number) => `answer ${number}`),
  );
  expect((await project().run(["check", "--cassettes", cassettes])).status).toBe(0);
});

test("removing or rewriting turns leaves the others whole", async () => {
  const { cassettes, writer } = await stored(6);
  await writer.edit("", (draft) => {
    const turns = draft.turns();
    for (const index of [0, 3, 2]) draft.remove(turns[index]);
    draft.replace(turns[1], { request: cassetteOf({ messages: [] }).request });
  });
  expect(readCassettes(cassettes).map(({ request }) => request.body)).toEqual([
    { messages: [] },
    turn(5),
    turn(6),
  ]);
});

test("show prints a conversation turn by turn, from its file, its folder or one turn's address", async () => {
  const { cassettes, path } = await stored(3);
  const { run } = project({});
  const outline = async (given) =>
    (await run(["show", given])).stdout
      .match(/^turn \d|Message \d|answer \d/gm)
      .join()
      .replaceAll("Message ", "");
  expect(await outline(`${path}#3`)).toBe("turn 1,0,1,2,turn 2,3,4,turn 3,5,answer 3");
  for (const given of [path, cassettes])
    expect(await outline(given)).toBe("0,1,answer 1,turn 2,3,answer 2,turn 3,5,answer 3");
});
