import { once } from "node:events";
import express from "express";
import { expect, onTestFinished } from "vitest";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { ask, chat, post, readerOf, tapeFor } from "../support/http.js";
import { browserTest, openInspector, rowsOf, textOf } from "./browser.js";

const streamed = (prompt) => ask(prompt, { stream: true });
const send = async (tape, body, options = {}) => (await chat(tape, body, options)).text();
const withFault = (fault) => ({ headers: { "x-tokentape-fault": JSON.stringify(fault) } });
const detailOf = (page) => page.getByRole("region", { name: "Detail" });
const button = (page, name) => page.getByRole("button", { name, exact: true });

browserTest("a request appears while it streams, and then shows how it ended", async () => {
  const tape = await tapeFor({ providers: { openai: { heartbeatMs: 40 } } });
  tape.reply({ chunks: ["Sunny ", "in ", "Oslo."] });
  const page = await openInspector(tape);
  await page.getByText("Waiting for the first request").waitFor();

  const stall = withFault({ type: "stall", after: -3 });
  const reader = readerOf(await chat(tape.scope("checkout"), streamed("Weather?"), stall));
  await textOf(rowsOf(page)).toMatch(/200\s+Weather\?\s+streaming\s+#1 · openai · rule · checkout/);
  await textOf(detailOf(page)).toMatch(/Weather\?[\s\S]*Sunny in/);
  await page.getByRole("img", { name: /events, \d+ heartbeats, 1 gap, 1 fault/ }).waitFor();

  await reader.cancel();
  await textOf(rowsOf(page)).toContain("aborted");
  await fetch(`${tape.url}/s/checkout/_tokentape/reset`, { method: "POST" });
  await page.getByText("Waiting for the first request").waitFor();
});

browserTest("the answer is assembled: reasoning, text and tool calls", async () => {
  const tape = await tapeFor();
  tape.reply({
    reasoning: "Think first.",
    text: "Let me see.",
    toolCalls: [{ name: "forecast", arguments: { city: "Oslo" } }],
  });
  const body = ask("Weather?", {
    stream: true,
    max_tokens: 2000,
    thinking: { type: "enabled", budget_tokens: 1024 },
  });
  await (
    await post(`${tape.url}/anthropic/v1/messages`, body, { headers: { "anthropic-version": "2023-06-01" } })
  ).text();
  const page = await openInspector(tape);
  await textOf(page.getByRole("tabpanel")).toMatch(
    /USER\s+Weather\?\s+REASONING\s+Think first\.\s+ANSWER\s+Let me see\.\s+TOOL CALL\s+forecast\s+\{\s+"city": "Oslo"/,
  );
});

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

browserTest("a bad fault is refused with its reason, and a pending one can be cancelled", async () => {
  const tape = await tapeFor();
  const page = await openInspector(tape);
  await button(page, "Inject a fault").click();
  await page.getByLabel("type", { exact: true }).selectOption("status");
  await page.getByLabel("status", { exact: true }).fill("9000");
  await button(page, "Inject").click();
  await textOf(page.getByRole("alert")).toContain("599");
  await page.getByLabel("status", { exact: true }).fill("503");
  await button(page, "Inject").click();
  await button(page, "Cancel status").click();
  await button(page, "Cancel status").waitFor({ state: "detached" });
  expect((await chat(tape, ask("hi"))).status).toBe(200);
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

browserTest("a miss shows the nearest cassette, with the differences marked", async () => {
  const cassettes = scratchFolder();
  writeFile(cassettes, "oslo.json", cassetteOf(ask("What is the weather in Oslo today?"), "Sunny."));
  const tape = await tapeFor({ cassettes });
  const page = await openInspector(tape);
  await send(tape, ask("What is the weather in Bergen today?", { temperature: 0 }));

  await page.locator("del").waitFor();
  expect(await page.locator("del").allInnerTexts()).toEqual(["Oslo"]);
  expect((await page.locator("ins").allInnerTexts()).map((text) => text.trim())).toEqual([
    "Bergen",
    '"temperature": 0',
  ]);
  await page.getByRole("link", { name: "oslo.json" }).click();
  await textOf(detailOf(page)).toContain("Sunny.");
});

browserTest("HTML stays text in every view", async () => {
  const html = "<img src=x onerror=window.ran=1><script>window.ran=1</script><b>bold</b>";
  const cassettes = scratchFolder();
  writeFile(cassettes, "one.json", { ...cassetteOf(ask(`${html} near`), html), note: html });
  const tape = await tapeFor({ cassettes });
  const scope = tape.scope("<b>scope");
  scope.reply("answer", { chunks: [html], toolCalls: [{ name: html, arguments: { html } }] });
  const page = await openInspector(tape);
  const staysText = async () => {
    await textOf(page.getByRole("tabpanel")).toContain(html.slice(0, 30));
    expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    expect(await page.evaluate("window.ran")).toBeUndefined();
  };

  await send(scope, streamed(`${html} answer`));
  await textOf(rowsOf(page)).toContain(html);
  for (const name of ["Conversation", "Frames", "Headers and body"]) {
    await page.getByRole("tab", { name }).click();
    await staysText();
  }
  await send(scope, ask(`${html} miss`));
  await page.locator("ins").waitFor();
  await staysText();
  await page.getByRole("link", { name: "Cassettes" }).click();
  await rowsOf(page, "Cassettes").waitFor();
  await staysText();
});

browserTest(
  "the cassette browser shows takes, marks and unreadable files, as the folder changes",
  async () => {
    const cassettes = scratchFolder();
    const cassette = cassetteOf(ask("Count"), "First take.", "Second take.");
    Object.assign(cassette.takes[1], { synthetic: true, timing: "estimated", ending: "cut" });
    writeFile(cassettes, "count.json", cassette);
    const page = await openInspector(await tapeFor({ cassettes }));
    await page.getByRole("link", { name: "Cassettes" }).click();
    await textOf(rowsOf(page, "Cassettes")).toMatch(/Count\s+synthetic\s+estimated\s+cut/);
    await textOf(detailOf(page)).toContain("First take.");
    await page.getByLabel("Take").selectOption("2");
    await textOf(detailOf(page)).toMatch(/synthetic[\s\S]*Second take/);

    writeFile(cassettes, "broken.json", "{");
    await textOf(page.getByRole("alert")).toMatch(/broken\.json: not valid JSON/);
  },
);

browserTest("1,000 requests are drawn a screen at a time, filtered, and walked by keyboard", async () => {
  const tape = await tapeFor();
  tape.reply("ok");
  for (let number = 1; number <= 1000; number++) {
    await send(tape, ask(`prompt ${number}.`), number === 500 ? withFault("status") : {});
  }
  const page = await openInspector(tape);
  await textOf(detailOf(page)).toContain("prompt 1000.");
  expect(await rowsOf(page).count()).toBeLessThan(40);

  await page.getByRole("listbox").focus();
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

browserTest("a stream of 16,000 events is drawn with few elements, and can be read to its end", async () => {
  const tape = await tapeFor();
  tape.reply({ chunks: Array.from({ length: 16_000 }, (_, index) => `w${index} `) });
  await send(tape, streamed("long"));
  const page = await openInspector(tape);
  await page.getByRole("img", { name: /16,00\d events/ }).waitFor();
  await page.getByRole("tab", { name: "Conversation" }).press("ArrowRight");
  await page.getByRole("listbox", { name: "Frames" }).press("End");
  await textOf(page.getByRole("complementary", { name: "Frame" })).toContain("[DONE]");
  await page.locator("mark", { hasText: "w15999" }).waitFor();
  expect(await page.locator("*").count()).toBeLessThan(600);
});

browserTest("mounted in an app, a scope's page shows that scope alone, and copies its curl", async () => {
  const tape = await tapeFor();
  const server = express().use("/fake", tape.handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/fake/s/mine`;
  await send({ url }, ask("my own"));
  await send(tape, ask("another's"));
  const page = await openInspector({ url });
  await textOf(rowsOf(page)).toContain("my own");
  await button(page, "Copy as curl").click();
  expect(await page.evaluate("navigator.clipboard.readText()")).toContain(
    `${url}/openai/v1/chat/completions`,
  );
});

browserTest("bound beyond loopback, the page asks for the token", async () => {
  const tape = await tapeFor({ host: "0.0.0.0", env: { TOKENTAPE_TOKEN: "right-token-123" } });
  const page = await openInspector({ url: tape.url.replace("127.0.0.1", "tape.test") });
  const enter = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await enter("wrong");
  await page.getByText("The server refused that token.").waitFor();
  await enter("right-token-123");
  await send(tape, ask("behind the token"));
  await textOf(rowsOf(page)).toContain("behind the token");
  await button(page, "Copy as curl").click();
  await button(page, "Copied").waitFor();
  await button(page, "Inject a fault").click();
  await button(page, "Inject").click();
  await button(page, "Cancel error").waitFor();
});

browserTest("the theme follows the system until one is chosen", async () => {
  const page = await openInspector(await tapeFor(), { colorScheme: "dark" });
  const isDark = async () =>
    Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor"))) < 128;
  expect(await isDark()).toBe(true);
  await button(page, "Theme: system").click();
  await button(page, "Theme: dark").click();
  await page.reload();
  await button(page, "Theme: light").waitFor();
  expect(await isDark()).toBe(false);
});
