import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
const executablePath = process.env.CHROMIUM || onPath.find(existsSync);

let browser = null;
afterAll(async () => (await browser)?.close());

/** A test that needs Chromium. With none, it is skipped, and says so. */
export function browserTest(name, body) {
  if (!executablePath) process.stderr.write(`Skipped (no chromium on PATH, CHROMIUM not set): ${name}\n`);
  test.skipIf(!executablePath)(name, body);
}

/** Opens the inspector below `url`. A script error, a breach of its policy or a call elsewhere fails the test. */
export async function openInspector({ url }, { place = "", ...options } = {}) {
  // The name stands for a server on another machine.
  browser ??= chromium.launch({
    executablePath,
    args: ["--host-resolver-rules=MAP tape.test 127.0.0.1", "--no-proxy-server"],
  });
  const context = await (await browser).newContext({
    viewport: { width: 1360, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && problems.push(line.text()));
  page.on("request", (sent) => sent.url().startsWith(`${url}/_tokentape`) || problems.push(sent.url()));
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(`${url}/_tokentape/${place}`);
  return page;
}

export function rowsOf(page, list = "Requests") {
  return page.getByRole("listbox", { name: list }).getByRole("option");
}

/** Waits for the text of a locator to be as asserted. */
export function textOf(locator) {
  return eventually(() => locator.innerText());
}

export function eventually(read) {
  return expect.poll(read, { timeout: 20_000, interval: 25 });
}

export const detailOf = (page) => page.getByRole("region", { name: "Detail" });
export const panelOf = (page) => detailOf(page).getByRole("tabpanel");
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const clipboardOf = (page) => page.evaluate("navigator.clipboard.readText()");
