import { createAzure } from "@ai-sdk/azure";
import { AzureOpenAI } from "openai";
import { chat, responses } from "../clients/openai.js";
import { KEY } from "../support/targets.js";

const connect = (tape) =>
  new AzureOpenAI({
    baseURL: null,
    endpoint: tape.baseURL("azure"),
    apiKey: KEY,
    apiVersion: "2025-04-01-preview",
    maxRetries: 0,
  });

function through(client) {
  const vercel = (tape, { model }) =>
    createAzure({ baseURL: `${tape.baseURL("azure")}/openai/v1`, apiKey: KEY })[client.format](model);
  return { ...client, vercel };
}

export default [
  { provider: "azure", model: "my-deployment", connect, client: through(chat) },
  { provider: "azure", model: "gpt-5", connect, client: through(responses), reasoning: "on-request" },
];
