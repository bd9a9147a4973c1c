import { join } from "node:path";
import { expect, test } from "vitest";
import { runPage } from "./support/doc-examples.js";
import { cassetteFiles } from "./support/folders.js";
import { tapeFor } from "./support/http.js";

test("docs/sweep.md", async () => {
  await runPage("docs/sweep.md");
});

test("docs/testing.md", { timeout: 120_000 }, async () => {
  const provider = await tapeFor();
  const folder = await runPage("docs/testing.md", { env: { TOKENTAPE_UPSTREAM: `${provider.url}/avey` } });
  expect(provider.requests).toHaveLength(1);
  expect(cassetteFiles(join(folder, "cassettes"))).toEqual([
    expect.stringMatching(/^recorded\.test\.js\/explains-angina-\w{8}\/avey\.what-is-angina\./),
  ]);
});
