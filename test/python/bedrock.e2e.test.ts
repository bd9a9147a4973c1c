import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { NO_AWS_SETUP } from "../support/bedrock.js";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFile } from "../support/folders.js";

const python = process.env.TOKENTAPE_TEST_PYTHON;
const hasBoto = python && spawnSync(python, ["-c", "import boto3"]).status === 0;
if (!hasBoto)
  console.warn("Skipped the test through boto3: TOKENTAPE_TEST_PYTHON names no Python that has it.");

test.skipIf(!hasBoto)("boto3 works with no AWS setup", async () => {
  const cwd = scratchFolder();
  const rules = [
    { when: { prompt: "Fail" }, faults: [{ type: "error", errorType: "throttlingException" }] },
    { when: { prompt: "Hello" }, reply: "Sleet 🌨" },
  ];
  const config = writeFile(cwd, "config.json", { rules });
  const words = [
    "serve",
    "--port",
    "0",
    "--speed",
    "max",
    "--config",
    config,
    "--",
    python,
    `${import.meta.dirname}/bedrock_smoke.py`,
  ];
  const { stdout, stderr } = await runCli(words, { cwd, env: { ...NO_AWS_SETUP, HOME: cwd } });
  expect(stdout, stderr).toContain("throttlingException\nValidationException\n");
});
