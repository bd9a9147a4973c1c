import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { repository, runShell, userProject } from "../support/doc-examples.js";
import { writeFile } from "../support/folders.js";
import { tapeFor } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";
import { testWith } from "./support.js";

const onPath = `${process.env.PATH}`.split(delimiter).map((folder) => join(folder, "chromium"));
const CHROMIUM = process.env.CHROMIUM || onPath.find(existsSync) || "chromium";
const PLAYWRIGHT = `node ${JSON.stringify(join(repository, "node_modules/@playwright/test/cli.js"))} test`;

testWith([CHROMIUM, "--version"], "the example keeps two workers apart behind one backend", async () => {
  const { status, stdout, stderr } = await runShell(PLAYWRIGHT, join(repository, "examples/playwright"), {
    CHROMIUM,
  });
  expect([status, stdout], stderr).toEqual([0, expect.stringMatching(/using 2 workers.*6 passed/s)]);
});

testWith(
  [CHROMIUM, "--version"],
  "every request names the scope, and an unmet fault fails its test",
  async () => {
    const headers = { "content-type": "text/html", "access-control-allow-origin": "*" };
    const [app, other] = await Promise.all(
      [0, 1].map(() => startUpstream((response) => response.writeHead(200, headers).end())),
    );
    const folder = userProject();
    const config = {
      use: { baseURL: app.url, launchOptions: { executablePath: CHROMIUM } },
      reporter: "list",
    };
    writeFile(folder, "playwright.config.js", `export default ${JSON.stringify(config)}`);
    writeFile(
      folder,
      "a.spec.cjs",
      `
    const test = require("tokentape/playwright").tapeTest();
    test.use({ extraHTTPHeaders: { baggage: "own=1" } });
    test("sends", async ({ page, request }) => {
      await page.goto("/");
      await page.evaluate((url) => fetch(url).then(() => {}), "${other.url}");
      await request.get("/api");
    });
    test("forgets", ({ tape }) => tape.fail("reset"));`,
    );
    const { stdout } = await runShell(PLAYWRIGHT, folder, { TOKENTAPE_URL: (await tapeFor()).url });

    expect(stdout).toMatch(/No request met the fault.*1 failed.*forgets.*1 passed/s);
    expect(app.requests.map(({ url }) => url)).toEqual(expect.arrayContaining(["/", "/api"]));
    expect(other.requests.map(({ method }) => method)).toEqual(["GET"]);
    for (const { headers: sent } of [...app.requests, ...other.requests])
      expect(sent.baggage).toBe(`own=1, tokentape-scope=${sent["x-tokentape-scope"]}`);
  },
);
