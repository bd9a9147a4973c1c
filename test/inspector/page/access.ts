import { once } from "node:events";
import express from "express";
import { expect, onTestFinished } from "vitest";
import { ask, tapeFor } from "../../support/http.js";
import { browserTest, button, openInspector, rowsOf, textOf } from "../browser.js";
import { send } from "../traffic.js";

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
