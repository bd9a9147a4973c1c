import { test } from "vitest";
import { runPage } from "../support/doc-examples.js";

test("docs/fixed-hosts.md", async () => {
  await runPage("docs/fixed-hosts.md");
});
