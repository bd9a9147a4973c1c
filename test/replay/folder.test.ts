import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cassetteName } from "../../src/cassettes/names.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { operationOf } from "../support/operations.js";

const say = (tape, text) => answerOf(chat(tape, ask(text)));

test.each([0, 199, 450])(
  "two matching files among %i others give the same answer, whatever was asked before",
  async (others) => {
    const cassettes = scratchFolder();
    const nameFor = (text) =>
      cassetteName(cassetteOf(ask(text)).request, operationOf(cassetteOf(ask(text)).request));
    for (let number = 0; number < others; number++)
      writeFile(cassettes, nameFor(`Q${number}`), cassetteOf(ask(`Q${number}`), ""));
    writeFile(cassettes, nameFor("A"), cassetteOf(ask("Hi"), "named for another request"));
    writeFile(cassettes, nameFor("Hi"), cassetteOf(ask("Hi"), "named for it"));
    const tape = await tapeFor({ cassettes });
    const answers = [
      await say(tape, "Hi"),
      await say(tape, "Never recorded"),
      await answerOf(chat(tape, JSON.stringify(ask("Hi"), null, 1))),
    ];
    expect([answers[0], answers[2]]).toEqual(["named for it", "named for it"]);
  },
);

test("a linked cassette is read as it is, whether it is edited or replaced", async () => {
  const [cassettes, elsewhere] = [scratchFolder(), scratchFolder()];
  symlinkSync(writeFile(elsewhere, "real.json", cassetteOf(ask("One"), "one")), join(cassettes, "link.json"));
  const tape = await tapeFor({ cassettes });
  expect(await say(tape, "One")).toBe("one");
  renameSync(writeFile(elsewhere, "new.json", cassetteOf(ask("Two"), "two")), join(elsewhere, "real.json"));
  await vi.waitFor(async () => expect(await say(tape, "Two")).toBe("two"));
  writeFile(elsewhere, "real.json", cassetteOf(ask("Three"), "three"));
  expect(await say(tape, "Two")).not.toBe("three");
  await vi.waitFor(async () => expect(await say(tape, "Three")).toBe("three"));
});

test("a linked subfolder and a name in capitals are read, and a link that leads back up is not", async () => {
  const [cassettes, elsewhere] = [scratchFolder(), scratchFolder()];
  writeFile(elsewhere, "a.json", cassetteOf(ask("Linked"), "linked"));
  writeFile(cassettes, "B.JSON", cassetteOf(ask("Capitals"), "capitals"));
  symlinkSync(elsewhere, join(cassettes, "shared"));
  symlinkSync(cassettes, join(elsewhere, "back"));
  const tape = await tapeFor({ cassettes });
  expect([await say(tape, "Linked"), await say(tape, "Capitals")]).toEqual(["linked", "capitals"]);
  writeFile(elsewhere, "c.json", cassetteOf(ask("Later"), "later"));
  await vi.waitFor(async () => expect(await say(tape, "Later")).toBe("later"));
});

test("what a reply function or a test does to a body reaches no other request", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", cassetteOf(ask("Hi"), "found"));
  const tape = await tapeFor({ cassettes });
  for (const _round of [1, 2, 3]) {
    const scope = tape.scope();
    scope.reply(({ body }) => body.messages.pop().content);
    expect(await say(scope, "Hi")).toBe("Hi");
    scope.requests[0].request.body.messages.pop();
    expect(await say(tape.scope(), "Hi")).toBe("found");
  }
});
