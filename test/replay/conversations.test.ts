import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { readCassette } from "../../src/cassettes/reader.js";
import { joinBodies, splitBody } from "../../src/cassettes/sharing.js";
import { CassetteWriter } from "../../src/cassettes/writer.js";
import { project } from "../commands/support.js";
import { cassetteFiles, cassetteOf, scratchFolder } from "../support/folders.js";
import { answerOf, chat, tapeFor } from "../support/http.js";
import { operationOf } from "../support/operations.js";
import { answering, recording } from "../support/recording.js";

const tools = [{ type: "function", function: { name: "read", description: "Reads. ".repeat(300) } }];

function turn(number, change = (message, _index) => message) {
  const messages = Array.from({ length: number * 2 }, (_, index) => {
    const role = index === 0 ? "system" : index % 2 ? "user" : "assistant";
    return change({ role, content: `Message ${index}. ${"Some words. ".repeat(400)}` }, index);
  });
  return { model: "m", tools, messages };
}

/** A folder with so many turns, and its files from the first turn to the last. */
async function stored(count) {
  const cassettes = scratchFolder();
  const writer = new CassetteWriter(cassettes);
  const files = [];
  for (let number = 1; number <= count; number++) {
    const cassette = cassetteOf(turn(number), `answer ${number}`);
    files.push(await writer.updateFor(cassette.request, operationOf(cassette.request), "", () => cassette));
  }
  return { cassettes, writer, files, paths: files.map((file) => join(cassettes, file)) };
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

test.each([
  ["deleted", (path) => rmSync(path), /is missing/],
  ["damaged", (path) => writeFileSync(path, "{"), /is unreadable/],
  [
    "edited",
    (path) => writeFileSync(path, readFileSync(path, "utf8").replace("Message 3", "Edited")),
    /has another request now/,
  ],
])(
  "when a turn is %s, later ones say so and earlier ones play, until it is restored",
  async (_name, change, message) => {
    const { cassettes, paths } = await stored(3);
    const before = readFileSync(paths[1]);
    const tape = await tapeFor({ cassettes, strict: false });
    await answers(tape, 3);
    change(paths[1]);
    await vi.waitFor(async () =>
      expect(await answers(tape, 1, 3)).toEqual(["answer 1", expect.stringMatching(message)]),
    );
    writeFileSync(paths[1], before);
    await vi.waitFor(async () => expect(await answers(tape, 2, 3)).toEqual(["answer 2", "answer 3"]));
  },
);

test("turns may all be renamed, and saved in another layout", async () => {
  const { cassettes, paths } = await stored(4);
  paths.forEach((path, index) => {
    const reversed = (_name, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    writeFileSync(
      path,
      `\uFEFF${JSON.stringify(JSON.parse(readFileSync(path, "utf8"), reversed), null, 2)}\n`,
    );
    renameSync(path, join(cassettes, `${"cadb"[index]}.json`));
  });
  expect(await answers(await tapeFor({ cassettes }), 4, 3, 2, 1)).toEqual(
    [4, 3, 2, 1].map((number) => `answer ${number}`),
  );
});

test("removing or rewriting turns through the writer leaves the others whole", async () => {
  const { writer, files, paths } = await stored(6);
  await writer.remove([files[0], files[3], files[2]]);
  await writer.update(files[1], (current) => ({ ...current, request: cassetteOf({ messages: [] }).request }));
  for (const number of [5, 6]) expect(readCassette(paths[number - 1]).request.body).toEqual(turn(number));
});

test("any body comes back whole from what it adds", () => {
  const item = fc.constantFrom(..."abc").map((letter) => ({ role: "user", content: letter.repeat(600) }));
  const body = fc.record({
    messages: fc.array(item, { maxLength: 8 }),
    tools: fc.array(item, { maxLength: 1 }),
  });
  let splits = 0;
  fc.assert(
    fc.property(body, body, (later, earlier) => {
      const split = splitBody(later, earlier);
      if (split && ++splits) expect(joinBodies(split.own, split.shares, earlier)).toEqual(later);
    }),
    { seed: 3, numRuns: 500 },
  );
  expect(splits).toBeGreaterThan(20);
});

test("show prints a conversation turn by turn, from its last file or from its folder", async () => {
  const { cassettes, files } = await stored(3);
  const { run } = project({});
  const outline = async (path) =>
    (await run(["show", path])).stdout
      .match(/^turn \d|Message \d|answer \d/gm)
      .join()
      .replaceAll("Message ", "");
  expect(await outline(join(cassettes, files[2]))).toBe("turn 1,0,1,2,turn 2,3,4,turn 3,5,answer 3");
  expect(await outline(cassettes)).toBe("0,1,answer 1,turn 2,3,answer 2,turn 3,5,answer 3");
});

test("a turn that was deleted can be recorded again, which mends the later ones", async () => {
  const { cassettes, paths } = await stored(3);
  rmSync(paths[0]);
  const { tape, replay } = await recording(answering("anew"), { cassettes });
  expect(await answers(tape, 1)).toEqual(["anew"]);
  expect(await answers(await replay(), 1, 3)).toEqual(["anew", "answer 3"]);
});
