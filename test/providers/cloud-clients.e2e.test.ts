import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { servedLines } from "../support/served.js";

test("the official clients of Google and Azure need no settings under serve", async () => {
  const script = fileURLToPath(new URL("cloud-clients.mjs", import.meta.url));
  const lines = await servedLines([process.execPath, script], ["gemini", "vertex", "azure", "openai"]);
  expect(lines).toEqual(["gemini", "vertex", "azure", "azure"]);
}, 30_000);
