import { expect, test } from "vitest";
import { bedrock } from "../../src/providers/bedrock.js";
import { CLAUDE, NO_AWS_SETUP } from "../support/bedrock.js";
import { runCli } from "../support/cli.js";
import { repository } from "../support/doc-examples.js";
import { scratchFolder, writeFile } from "../support/folders.js";

const APP = `
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { bedrock } from "@ai-sdk/amazon-bedrock";
import { generateText } from "ai";
if (!process.env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME?.startsWith("http://127.0.0.1:")) process.exit(2);
const client = new BedrockRuntimeClient();
const messages = [{ role: "user", content: [{ text: "Hello" }] }];
const { stopReason } = await client.send(new ConverseCommand({ modelId: "${CLAUDE}", messages }));
console.log(await client.config.region(), stopReason);
if (process.env.AWS_REGION) console.log((await generateText({ model: bedrock("${CLAUDE}"), prompt: "Hi" })).finishReason);
`;

test.each([
  [{}, "us-east-1 end_turn\n"],
  [{ AWS_BEARER_TOKEN_BEDROCK: "made-up", AWS_REGION: "eu-west-1" }, "eu-west-1 end_turn\nstop\n"],
  [
    { AWS_ACCESS_KEY_ID: "AKIDAPP", AWS_SECRET_ACCESS_KEY: "made-up", AWS_REGION: "eu-west-1" },
    "eu-west-1 end_turn\nstop\n",
  ],
])("the clients need no options under serve, with %j", async (setup, printed) => {
  const words = [
    "serve",
    "--port",
    "0",
    "--speed",
    "max",
    "--cassettes",
    scratchFolder(),
    "--",
    "node",
    "--input-type=module",
    "-e",
    APP,
  ];
  const env = { ...NO_AWS_SETUP, HOME: scratchFolder(), ...setup };
  const { status, stdout, stderr } = await runCli(words, { env, cwd: repository });
  expect([status, stdout], stderr).toEqual([0, expect.stringContaining(printed)]);
});

test.each([
  [".aws/config", {}],
  [".aws/credentials", {}],
  ["other", { AWS_CONFIG_FILE: "~/other" }],
  ["other", { AWS_WEB_IDENTITY_TOKEN_FILE: "token" }],
])("an app with %s and %j gets nothing that another AWS service reads", (file, setup) => {
  const HOME = scratchFolder();
  writeFile(HOME, file, "[default]\n");
  const variables = bedrock.clientVariables("url", "tokentape-placeholder", {
    ...NO_AWS_SETUP,
    HOME,
    ...setup,
  });
  expect(variables).toEqual({
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: "url",
    ANTHROPIC_BEDROCK_BASE_URL: "url",
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: "url/anthropic",
    AWS_BEDROCK_BASE_URL: "url/openai/v1",
  });
});
