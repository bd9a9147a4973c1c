import { expect } from "vitest";
import { ask, chat, tapeFor } from "../../support/http.js";
import { browserTest, button, eventually, openInspector, rowsOf, textOf } from "../browser.js";
import { read, send, streamed } from "../traffic.js";

const pendingOf = (page) => page.getByRole("list", { name: "Pending faults" }).getByRole("listitem");
const field = (page, name) => page.getByRole("dialog").getByLabel(name, { exact: true });

/** `choice` is a common failure's name, or what to put into each field. */
async function inject(page, choice) {
  await button(page, "Inject a fault").click();
  if (typeof choice === "string") await button(page, choice).click();
  else await fill(page, choice);
  await button(page, "Inject").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

async function fill(page, { type, ...texts }) {
  if (type) await field(page, "type").selectOption(type);
  for (const [name, text] of Object.entries(texts)) await field(page, name).fill(text);
}

browserTest("a fault set on the page strikes the next request, in any scope, and only that", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  const pending = page.getByRole("list", { name: "Pending faults" }).getByRole("listitem");
  await button(page, "Inject a fault").click();
  await page.getByLabel("after").fill("3");
  await page.getByLabel("message").fill("Out of tape");
  await button(page, "Inject").click();
  await textOf(pending).toContain("error after 3");

  const frames = (await send(tape.scope(), streamed("first"))).split("\n\n");
  expect(frames[3]).toContain("Out of tape");
  await pending.waitFor({ state: "detached" });
  await textOf(rowsOf(page)).toContain("faulted");
  await page.locator(".timeline").getByRole("button", { name: "error" }).click();
  await textOf(page.getByRole("complementary", { name: "Frame" })).toContain('"after": 3');
  await textOf(rowsOf(page, "Frames").nth(3)).toMatch(/^fault/);
  expect(await send(tape, streamed("second"))).not.toContain("Out of tape");
});

browserTest("the speed and the rate limit are set from the page", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  const settings = () =>
    expect.poll(async () => (await fetch(`${tape.url}/_tokentape/settings`)).json(), { timeout: 20_000 });
  await page.getByLabel("Speed").selectOption("10");
  await settings().toMatchObject({ speed: 10 });

  await button(page, "Rate limit").click();
  await page.getByLabel("requests", { exact: true }).fill("1");
  await button(page, "Apply").click();
  await settings().toMatchObject({ rateLimit: { requests: 1 } });
  expect([(await chat(tape, ask("a"))).status, (await chat(tape, ask("b"))).status]).toEqual([200, 429]);

  await button(page, "Rate limit: 1 req / 60 s").click();
  await page.getByLabel("requests", { exact: true }).fill("");
  await button(page, "Apply").click();
  await settings().toMatchObject({ rateLimit: null });
});

browserTest("faults queue up, one for each request, and one that needs a stream waits for it", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  await inject(page, "Rate limit, 429");
  await inject(page, "Error in mid-answer");
  await inject(page, { type: "stall", after: "3", ms: "15" });
  await inject(page, { type: "drop" });
  await eventually(() => pendingOf(page).locator("span").allInnerTexts()).toEqual([
    "next: status 429, retry after 1 s",
    "then: error",
    "then: stall after 3 events, for 15 ms",
    "then: drop",
  ]);
  for (const body of [streamed("1"), streamed("2"), streamed("3"), ask("4"), streamed("5")])
    await send(tape, body);
  expect(tape.requests.map(({ status, faults }) => `${status} ${faults.map(({ type }) => type)}`)).toEqual([
    "429 status",
    "200 error",
    "200 stall",
    "200 ",
    "200 drop",
  ]);
});

browserTest("a scope's page shows what will strike it from above", async () => {
  const tape = await tapeFor();
  tape.rule({ faults: ["split"], chance: 0.5 }).fail("reset");
  const page = await openInspector(tape);
  await inject(page, "Overloaded, 503");
  const scoped = await openInspector(tape.scope("mine"));
  await eventually(() => pendingOf(scoped).locator("span").allInnerTexts()).toEqual([
    "next: status 503",
    "inherited rule: split (chance 0.5)",
  ]);
});

browserTest(
  "a provider's own rate limit is shown, is kept by an Apply that changes nothing, and can be changed",
  async () => {
    const tape = await tapeFor({ providers: { openai: { rateLimit: { requests: 1 } } } });
    const page = await openInspector(tape);
    await button(page, "Rate limit: openai 1 req / 60 s").click();
    expect(await field(page, "requests").inputValue()).toBe("1");
    await button(page, "Apply").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect([(await chat(tape, ask("a"))).status, (await chat(tape, ask("b"))).status]).toEqual([200, 429]);

    await button(page, "Rate limit: openai 1 req / 60 s").click();
    await fill(page, { requests: "5" });
    await button(page, "Apply").click();
    await button(page, "Rate limit: openai 5 req / 60 s").waitFor();
  },
);

browserTest("a double click injects one fault, and cancels one", async () => {
  const tape = await tapeFor();
  const queued = async () => (await read(tape, "faults")).queued.length;
  tape.fail("error").fail("error");
  const page = await openInspector(tape);
  await button(page, "Inject a fault").click();
  await button(page, "Inject").dblclick();
  await eventually(() => pendingOf(page).count()).toBe(3);
  expect(await queued()).toBe(3);

  // The chips stand against the right edge, so the last one's place is taken by the one before it.
  await button(page, "Cancel error").last().hover();
  await page.mouse.down();
  await page.mouse.up();
  await eventually(() => pendingOf(page).count()).toBe(2);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await inject(page, "Out of tokens");
  expect(await queued()).toBe(3);
});

browserTest("with the server down, Inject says so and keeps the form", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  await button(page, "Inject a fault").click();
  await fill(page, { message: "Keep me" });
  await tape.close();
  await button(page, "Inject").click();
  await textOf(page.getByRole("dialog").getByRole("alert")).toContain("The server does not answer");
  await page.getByText("The page keeps trying").waitFor();
  expect(await field(page, "message").inputValue()).toBe("Keep me");
});

browserTest(
  "the fault form explains each choice, keeps values, marks a wrong field and says what to type",
  async () => {
    const tape = await tapeFor();
    const page = await openInspector(tape);
    const dialog = page.getByRole("dialog");
    await button(page, "Inject a fault").click();
    await fill(page, { after: "3" });
    await fill(page, { type: "stall" });
    expect(await field(page, "after").inputValue()).toBe("3");

    await fill(page, { type: "quirk" });
    const titles = await dialog
      .locator("option:not([value=''])")
      .evaluateAll((all) => all.map((one) => one.title));
    expect(titles.filter((title) => title.length < 10)).toEqual([]);
    await field(page, "name").selectOption("no-delta");
    await textOf(dialog).toContain(
      await dialog.locator("option", { hasText: "no-delta" }).getAttribute("title"),
    );

    const mistakes = [
      ["status", { type: "status", status: "9000" }, "Type a whole number from 200 to 599."],
      ["status", { status: "204" }, "cannot carry an error"],
      ["headers", { status: "503", headers: "x-foo" }, "Type one on each line, as in x-foo: bar"],
    ];
    for (const [name, texts, advice] of mistakes) {
      await fill(page, texts);
      await button(page, "Inject").click();
      await textOf(dialog.getByRole("alert")).toContain(advice);
      expect(await field(page, name).getAttribute("aria-invalid")).toBe("true");
    }
    await fill(page, { headers: "x-foo: bar\nx-time: 12:30" });
    await button(page, "Inject").click();
    await pendingOf(page).waitFor();
    const { status, headers } = await chat(tape, ask("hi"));
    expect([status, headers.get("x-foo"), headers.get("x-time")]).toEqual([503, "bar", "12:30"]);
  },
);
