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
    "next, inherited: status 503",
    "inherited rule: split (chance 0.5)",
  ]);
  expect(await pendingOf(scoped).getByRole("button").count()).toBe(0);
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

browserTest("in a low window, a field and its message are in view, and under no button", async () => {
  const page = await openInspector(await tapeFor(), { viewport: { width: 1200, height: 730 } });
  const isVisible = (locator) =>
    locator.evaluate((element) => {
      const { left, top, bottom } = element.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + 8, y)));
    });
  await button(page, "Inject a fault").click();
  await button(page, "Server error, 500").click();
  await field(page, "status").focus();
  for (let fields = 0; fields < 5; fields++) await page.keyboard.press("Tab");
  await page.keyboard.type("x-foo");
  expect(await field(page, "headers").inputValue()).toBe("x-foo");
  expect(await isVisible(field(page, "headers"))).toBe(true);

  await button(page, "Inject").click();
  await eventually(() => isVisible(page.getByRole("dialog").getByRole("alert"))).toBe(true);
  expect(await isVisible(field(page, "headers"))).toBe(true);
});

browserTest("no limit for every provider lifts their own limits, and they can be restored", async () => {
  const limited = { rateLimit: { requests: 1 } };
  const tape = await tapeFor({ providers: { openai: limited, anthropic: limited } });
  const statuses = async () => [(await chat(tape, ask("a"))).status, (await chat(tape, ask("b"))).status];
  const page = await openInspector(tape);
  await page.getByRole("button", { name: /^Rate limit: / }).click();
  await field(page, "provider").selectOption("");
  await button(page, "Apply").click();
  await button(page, "Rate limit").click();
  expect(await statuses()).toEqual([200, 200]);

  await button(page, "Restore the server's limits").click();
  await page.getByRole("button", { name: /^Rate limit: .*openai 1 req/ }).waitFor();
  expect(await statuses()).toEqual([200, 429]);
});

browserTest("a counted rule counts down, and goes", async () => {
  const tape = await tapeFor();
  tape.rule({ faults: ["status"], times: 2 });
  const page = await openInspector(tape);
  for (const shown of [["rule: status (2 left)"], ["rule: status (1 left)"], []]) {
    await eventually(() => pendingOf(page).locator("span").allInnerTexts()).toEqual(shown);
    await send(tape, ask("hi"));
  }
});

browserTest("a fault's body and headers are sent as they were typed", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  const body = '{"id": 12345678901234567890, "price": 1.50}';
  await inject(page, { type: "status", body, headers: "Set-Cookie: a=1\nset-cookie: b=2" });
  const response = await chat(tape, ask("hi"));
  expect(await response.text()).toBe(body);
  expect(response.headers.get("content-type")).toBe("application/json");
  expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
});

browserTest("a refusal's advice is something that the value does not meet", async () => {
  const page = await openInspector(await tapeFor());
  await button(page, "Inject a fault").click();
  const mistakes = [
    [{ type: "stall", ms: "99999999999" }, /Type a number from 0 to [\d,]+\./],
    [{ ms: "05" }, /in plain digits/],
    [{ ms: "5", after: "1e30" }, /Type a whole number to \d+\./],
  ];
  for (const [texts, advice] of mistakes) {
    await fill(page, texts);
    await button(page, "Inject").click();
    await textOf(page.getByRole("dialog").getByRole("alert")).toMatch(advice);
  }
});

browserTest("a preset keeps what was typed, and nothing of the preset before it", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  await button(page, "Inject a fault").click();
  await fill(page, { message: "Keep me" });
  await button(page, "Rate limit, 429").click();
  await button(page, "Overloaded, 503").click();
  await button(page, "Inject").click();
  await pendingOf(page).waitFor();
  const [{ faults }] = (await read(tape, "faults")).queued;
  expect(faults).toEqual([{ type: "status", status: 503, message: "Keep me" }]);
});

browserTest("the faults past the first twelve can be opened", async () => {
  const tape = await tapeFor();
  for (let status = 500; status < 515; status++) tape.fail({ type: "status", status });
  const page = await openInspector(tape);
  await button(page, "and 3 more").click();
  await pendingOf(page).filter({ hasText: "status 514" }).waitFor();
});
