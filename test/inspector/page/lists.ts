import { expect } from "vitest";
import { ask, tapeFor } from "../../support/http.js";
import {
  browserTest,
  button,
  detailOf,
  eventually,
  openInspector,
  panelOf,
  rowsOf,
  textOf,
} from "../browser.js";
import { send, withFault } from "../traffic.js";

browserTest("1,000 requests are drawn a screen at a time, filtered, and walked by keyboard", async () => {
  const tape = await tapeFor();
  tape.reply("ok");
  for (let number = 1; number <= 1000; number++) {
    await send(tape, ask(`prompt ${number}.`), number === 500 ? withFault("status") : {});
  }
  const page = await openInspector(tape);
  await textOf(detailOf(page)).toContain("prompt 1000.");
  expect(await rowsOf(page).count()).toBeLessThan(40);

  await page.keyboard.press("ArrowDown");
  await textOf(detailOf(page)).toContain("prompt 999.");
  await page.keyboard.press("End");
  await textOf(rowsOf(page).and(page.locator("[aria-selected=true]"))).toContain("prompt 1.");

  await page.keyboard.press("/");
  await page.keyboard.type("prompt 77.");
  await page.getByText("10 of 1,000 match").waitFor();
  await button(page, "Clear filters").click();
  await page.getByLabel("Outcome").selectOption("faulted");
  await page.getByText("1 of 1,000 match").waitFor();
  await textOf(rowsOf(page)).toMatch(/^500\s+prompt 500\./);
});

browserTest("after a restart, an open request and a link to it are said to be gone", async () => {
  const first = await tapeFor();
  for (const prompt of ["old 1", "old 2", "old 3"]) await send(first, ask(prompt));
  const page = await openInspector(first);
  await rowsOf(page).filter({ hasText: "old 2" }).click();
  await textOf(panelOf(page)).toContain("old 2");
  await first.close();
  await page.getByText("The server does not answer").waitFor();

  const second = await tapeFor({ port: Number(new URL(first.url).port) });
  for (const prompt of ["new 1", "new 2", "new 3"]) await send(second, ask(prompt));
  for (const one of [page, await openInspector(second, { place: new URL(page.url()).hash })]) {
    await one.getByText("Request 2 is gone: the server has restarted").waitFor();
    await textOf(panelOf(one)).toContain("new 3");
  }
});

browserTest("search finds a status, and a word anywhere in a prompt or an answer", async () => {
  const tape = await tapeFor();
  tape.fail({ type: "status", status: 429 }).reply("third", "A zebra").reply("ok");
  for (const prompt of ["first", `second ${"and so on ".repeat(50)}Needle`, "third"])
    await send(tape, ask(prompt));
  const page = await openInspector(tape);
  for (const [words, found] of Object.entries({ 429: "first", needle: "second", "ZEBRA openai": "third" })) {
    await page.getByLabel("Filter").fill(words);
    await eventually(() => rowsOf(page).allInnerTexts()).toEqual([expect.stringContaining(found)]);
  }
});

browserTest("Back and a reload keep the row, the filters and the view", async () => {
  const tape = await tapeFor();
  tape.reply("ok");
  for (const prompt of ["red apple", "green apple", "pear"]) await send(tape, ask(prompt));
  const page = await openInspector(tape);
  await page.getByLabel("Filter").pressSequentially("apple");
  await page.getByLabel("Status").selectOption("200");
  await rowsOf(page).filter({ hasText: "red" }).click();
  await page.getByRole("tab", { name: "Headers and body" }).click();
  await rowsOf(page).filter({ hasText: "green" }).click();
  await page.reload();
  await textOf(panelOf(page)).toMatch(/Request body[\s\S]*green apple/);
  await page.getByText("2 of 3 match").waitFor();
  expect([
    await page.getByLabel("Filter").inputValue(),
    await page.getByLabel("Status").inputValue(),
  ]).toEqual(["apple", "200"]);

  await page.getByRole("link", { name: "Cassettes" }).click();
  await page.goBack();
  await page.goBack();
  await textOf(panelOf(page)).toMatch(/Request body[\s\S]*red apple/);
  await page.goBack();
  await textOf(panelOf(page)).toMatch(/USER\s+red apple/);
});

browserTest("one slow reply has a sign, and the list then goes on at its usual pace", async () => {
  const tape = await tapeFor();
  await send(tape, ask("before"));
  const page = await openInspector(tape);
  await textOf(rowsOf(page)).toContain("before");
  // The waits that the page asks for are noted, so the test needs no stopwatch.
  await page.evaluate(() => {
    const set = setTimeout;
    window.waits = [];
    window.setTimeout = (then, ms = 0) => window.waits.push(ms) && set(then, ms);
  });
  const sign = page.getByText("Waiting for the server");
  await page.route("**/feed?*", (route) => sign.waitFor().then(() => route.continue()), { times: 1 });
  await page.waitForFunction(() => document.querySelector("[role=status] .badge"), undefined, {
    polling: "raf",
  });
  await send(tape, ask("after"));
  await textOf(rowsOf(page).first()).toContain("after");
  await sign.waitFor({ state: "detached" });
  expect(Math.max(...(await page.evaluate("waits")))).toBeLessThanOrEqual(2000);
});

browserTest("the selected row stays in view when the filters are cleared", async () => {
  const tape = await tapeFor();
  tape.reply("ok");
  for (let number = 1; number <= 80; number++) await send(tape, ask(number === 30 ? "needle" : "hay"));
  const page = await openInspector(tape, { place: "#/requests?q=needle" });
  await eventually(() => rowsOf(page).count()).toBe(1);
  await rowsOf(page).click();
  await button(page, "Clear filters").click();
  await eventually(() => rowsOf(page).count()).toBeGreaterThan(5);
  const list = await page.getByRole("listbox", { name: "Requests" }).boundingBox();
  const row = await rowsOf(page).filter({ hasText: "needle" }).boundingBox();
  expect([row.y >= list.y, row.y + row.height <= list.y + list.height + 1]).toEqual([true, true]);
});
