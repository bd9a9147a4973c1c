import { expect } from "vitest";
import { cassetteOf, scratchFolder, writeFile } from "../../support/folders.js";
import { ask, post, tapeFor } from "../../support/http.js";
import { browserTest, button, detailOf, eventually, openInspector, textOf } from "../browser.js";
import { send } from "../traffic.js";

const under = (content, question) => ({
  model: "gpt-test",
  messages: [
    { role: "system", content },
    { role: "user", content: question },
  ],
});

browserTest("misses are grouped by cause, each with its diff and the way on", async () => {
  const cassettes = scratchFolder();
  const questions = ["Where is my order?", "Can I return these boots?", "Do you ship to Peru?"];
  for (const [index, question] of questions.entries())
    writeFile(cassettes, `${index}.json`, cassetteOf(under("You run a shop.\nBe brief.", question), "Yes."));
  const tape = await tapeFor({ cassettes });
  const page = await openInspector(tape, { place: "#/misses" });
  await page.getByText("No request in the log has missed.").waitFor();
  for (const question of questions) await send(tape, under("You run a shop.\nBe kind.", question));
  await post(`${tape.url}/openai/v1/moderations`, { input: "Hi" });

  await eventually(() => page.getByRole("heading", { level: 3 }).allInnerTexts()).toEqual([
    "The system prompt changed at line 2, in 3 requests",
    "Nothing like this POST /openai/v1/moderations was recorded, in 1 request",
  ]);
  const cause = page.getByRole("region", { name: "the system prompt changed" });
  expect([await cause.locator("del").innerText(), await cause.locator("ins").innerText()]).toEqual([
    "brief",
    "kind",
  ]);
  await textOf(cause.getByRole("list", { name: "Ways on" })).toContain("tokentape record openai");
  await cause.getByRole("link", { name: "#2" }).click();
  await textOf(detailOf(page)).toContain("The nearest is 1.json");
});

browserTest("a word after a line break is marked without the break's letter", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "a.json", cassetteOf(ask("The first line\nsecond line"), "Yes."));
  const tape = await tapeFor({ cassettes });
  await send(tape, ask("The first line\nother line"));
  const page = await openInspector(tape);
  await button(page, "Both requests in full").click();
  await eventually(() => page.locator("del, ins").allInnerTexts()).toEqual([
    "second",
    "other",
    "second",
    "other",
  ]);
});
