import { expect } from "vitest";
import { scratchFolder } from "../../support/folders.js";
import { ask, tapeFor } from "../../support/http.js";
import {
  browserTest,
  button,
  clipboardOf,
  detailOf,
  eventually,
  openInspector,
  panelOf,
  rowsOf,
  textOf,
} from "../browser.js";
import { runAgent, send, streamed, TRIP } from "../traffic.js";

const TURNS =
  /Turn 1 of 3\s+SYSTEM\s+You plan trips\.\s+USER\s+Plan my trip[\s\S]*Let me look\.[\s\S]*Turn 2 of 3\s+TOOL RESULT\s+forecast[\s\S]*Turn 3 of 3\s+TOOL RESULT\s+trains[\s\S]*Pack a coat/;

browserTest(
  "an agent's requests are one conversation, in which each turn has only what it adds",
  async () => {
    const tape = await tapeFor();
    tape.script(TRIP).fail({ type: "status", status: 429 }, { nth: 2 });
    await runAgent(tape);
    await send(tape, ask("Something else"));
    const page = await openInspector(tape);
    await textOf(rowsOf(page).nth(2)).toContain("#3 · turn 2, retry");
    await button(page, "Conversations").click();
    await eventually(() => rowsOf(page).count()).toBe(2);
    await rowsOf(page).filter({ hasText: "3 turns" }).click();
    await textOf(panelOf(page)).toMatch(TURNS);
    const text = await panelOf(page).innerText();
    expect(text).toMatch(/^3 turns · 1 retry · 1 fault · .* in requests · \d+ tokens in, \d+ out/);
    expect(text).toMatch(
      /429\s+#2\s+faulted\s+rule\s+status 429[\s\S]*200\s+#3\s+retry 1\s+rule\s+.*took .* tokens in/,
    );
    for (const once of ["Plan my trip", "Let me look.", "forecast says yes"])
      expect(text.split(once)).toHaveLength(2);

    await page.getByRole("link", { name: "#2" }).click();
    await textOf(detailOf(page).getByRole("heading", { level: 2 })).toContain("429");
  },
);

browserTest("recorded cassettes are a conversation too", async () => {
  const provider = await tapeFor();
  provider.script(TRIP);
  const cassettes = scratchFolder();
  const tape = await tapeFor({ cassettes, record: "openai", upstream: `${provider.url}/openai` });
  await runAgent(tape);
  const page = await openInspector(tape, { place: "#/cassettes?group=conversation" });
  await eventually(() => rowsOf(page, "Cassettes").allInnerTexts()).toEqual([
    expect.stringContaining("3 turns"),
  ]);
  await textOf(panelOf(page)).toMatch(TURNS);
});

browserTest("Copy as test gives lines that make the conversation happen again", async () => {
  const tape = await tapeFor();
  tape.script(TRIP).fail({ type: "status", status: 503 }, { nth: 3 });
  const seen = await runAgent(tape);
  const page = await openInspector(tape);
  await rowsOf(page).last().click();
  await button(page, "Copy as test").click();
  await button(page, "Copy").click();
  const again = await tapeFor({ strict: true });
  new Function("tape", await clipboardOf(page))(again);
  expect(await runAgent(again)).toEqual(seen);
  again.verify();

  await page.getByRole("tab", { name: "Python" }).click();
  await page.getByRole("dialog").locator(".copy").click();
  expect(await clipboardOf(page)).toMatch(
    /"hourly": True, "from": None[\s\S]*tape\.fail\(\{"type": "status", "status": 503\}, nth=3\)$/,
  );
});

browserTest(
  "a conversation's row has the marks of all its turns, and opens at the one that passes a filter",
  async () => {
    const tape = await tapeFor();
    tape.script(TRIP).fail({ type: "status", status: 429 }, { nth: 2 });
    await runAgent(tape);
    await send(tape, ask("Something else"));
    const page = await openInspector(tape, { place: "#/requests?group=conversation" });
    await textOf(rowsOf(page).last()).toMatch(/retry\s+faulted\s+completed/);
    await page.getByLabel("Status").selectOption("429");
    await eventually(() => rowsOf(page).count()).toBe(1);
    await rowsOf(page).click();
    await textOf(panelOf(page).locator(".turn[aria-current]")).toMatch(/^Turn 2 of 3[\s\S]*retry 1/);
  },
);

browserTest("a count of tokens that nobody gave is left out", async () => {
  const tape = await tapeFor();
  tape.reply("empty", { http: { status: 200, body: { unknown: "shape" } } });
  const first = streamed("Hello");
  tape.reply("Hi there");
  await send(tape, first);
  const later = [
    ...first.messages,
    { role: "assistant", content: "Hi there" },
    { role: "user", content: "Bye" },
  ];
  await send(tape, { ...first, messages: later });
  const page = await openInspector(tape);
  await textOf(panelOf(page)).toMatch(/^2 turns · .* in requests · \d+ tokens out\n/);
  await send(tape, ask("empty"));
  await textOf(detailOf(page)).toMatch(/\nTokens\s+–[\s\S]*unknown/);
});
