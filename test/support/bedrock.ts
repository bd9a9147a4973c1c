import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BedrockRuntimeClient } from "@aws-sdk/client-bedrock-runtime";
import { onTestFinished } from "vitest";
import { corpusFolder } from "./corpus.js";

export const CLAUDE = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
export const MADE_UP_KEYS = { accessKeyId: "AKIDCLIENT", secretAccessKey: "made-up-client-secret" };

/** The official client on its own transport, which is HTTP/2. */
export function bedrockClient({ url }, options = {}) {
  const client = new BedrockRuntimeClient({
    endpoint: `${url}/bedrock`,
    region: "us-east-1",
    credentials: MADE_UP_KEYS,
    authSchemePreference: ["sigv4"],
    maxAttempts: 1,
    ...options,
  });
  onTestFinished(() => client.destroy());
  return client;
}

export const say = (text, role = "user") => ({ role, content: [{ text }] });

const folder = join(corpusFolder, "cloud");

export const bedrockExchanges = (existsSync(folder) ? readdirSync(folder) : [])
  .filter((name) => name.includes("bedrock"))
  .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));

/** Laid over a child's environment, it hides the developer's AWS settings. Give the child a `HOME` too. */
export const NO_AWS_SETUP = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (name.startsWith("AWS_") ? [[name, undefined]] : [])),
  ),
  AWS_EC2_METADATA_DISABLED: "true",
};
