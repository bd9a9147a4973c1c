import { expect, test } from "vitest";
import { cassetteFiles } from "../support/folders.js";
import { answerOf, ask, chat, tapeFor } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { MISS } from "./support.js";

const TASK = "Copy the notes";
const reminder = "<system-reminder>\nThe plan is empty.\n</system-reminder>";
const alternating = (texts) =>
  texts.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));

test.each([
  ["tags around it", alternating([`${reminder}\n${TASK}\n${reminder}`])],
  [
    "a message after it",
    [...alternating([TASK]), { role: "user", content: "<environment_context>x</environment_context>" }],
  ],
  [
    "a made-up exchange",
    alternating(["This is the Qwen Code. We are setting up the context for our chat.", "Got it.", TASK]),
  ],
  [
    "examples and rules",
    alternating([
      "Refactor hello()",
      "Done.",
      "I switched to a new code base. Please don't consider the above files or try to edit them any longer.",
      "Ok.",
      "I have *added these files to the chat* so you can go ahead and edit them.",
      "Ok.",
      `${TASK}\n\n# *SEARCH/REPLACE block* Rules:\nBe exact.`,
    ]),
  ],
])("a rule's prompt and a file's name pass over an agent's boilerplate: %s", async (_name, messages) => {
  const ruled = (await tapeFor()).reply({ prompt: /^Copy the notes$/ }, "Copied");
  expect(await answerOf(chat(ruled, { model: "m", messages }))).toBe("Copied");
  const { tape, cassettes } = await recording(answering("Copied"));
  await answerOf(chat(tape, { model: "m", messages }));
  await tape.close();
  expect(cassetteFiles(cassettes)).toEqual([expect.stringMatching(/^openai\.copy-the-notes\./)]);
});

test("cassettes may join an agent's listing of its folder, and other files may not", async () => {
  const opening =
    "This is the Gemini CLI. We are setting up the context for our chat.\nShowing up to 200 items:\n\n/srv/shop/";
  const say = (tape, ...lines) => answerOf(chat(tape, ask([opening, ...lines].join("\n"))));
  const { tape, replay } = await recording(answering("found"));
  await say(tape, "└───notes.txt");
  const again = await replay();
  expect(await say(again, "├───notes.txt", "└───cassettes/", "    └───gemini.hi.0a1b2c3d.json")).toBe(
    "found",
  );
  expect(await say(again, "├───notes.txt", "└───todo.txt")).toMatch(MISS);
});
