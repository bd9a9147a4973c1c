import { execFile, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { type LanguageModel, stepCountIs, streamText } from "ai";
import OpenAI from "openai";
import * as z from "zod";
import { lazy } from "../../src/support/lazy.js";
import { pythonWith, scratch } from "./install.js";
import { codex, environmentFor } from "./programs.js";

/** An agent on its default settings, which returns its last answer. */
export interface Client {
  readonly provider: string;
  /** A call of its one tool. */
  call(city: string): { name: string; arguments: Record<string, unknown> };
  /** The tool by which it takes a structured answer, if it does. */
  readonly answerTool?: string | undefined;
  run(baseURL: string, signal?: AbortSignal): Promise<unknown>;
}

const TASK = "What is the weather in Oslo?";
const forecast: Client["call"] = (city) => ({ name: "forecast", arguments: { city } });
const description = "Gives the weather in a city.";
const parameters = z.object({ city: z.string() });
const execute = ({ city }: { city: string }): string => `Sleet in ${city}`;

const codexProgram = lazy(codex);

const codexClient: Client = {
  provider: "openai",
  // No part of this command, in any order, is another one that does harm.
  call: (city) => ({ name: "exec_command", arguments: { cmd: `echo ${city}` } }),
  async run(baseURL, signal) {
    const env = { ...environmentFor(codexProgram(), TASK), OPENAI_BASE_URL: baseURL };
    const words = ["-c", `exec ${codexProgram().command}`];
    return (
      await promisify(execFile)("sh", words, { cwd: mkdtempSync(join(scratch, "project-")), env, signal })
    ).stdout;
  },
};

/** `stored` has the provider keep the history, in a conversation. */
function agentsSdk(way: "responses" | "chat" | "plain" | "stored"): Client {
  setTracingDisabled(true);
  const tools = [tool({ name: "forecast", description, parameters, execute })];
  const agent = new Agent({ name: "Weather", model: "gpt-5", tools });
  return {
    provider: "openai",
    call: forecast,
    async run(baseURL) {
      const modelProvider = new OpenAIProvider({ baseURL, apiKey: "test", useResponses: way !== "chat" });
      const runner = new Runner({ modelProvider });
      if (way === "plain") return (await runner.run(agent, TASK)).finalOutput;
      const conversation =
        way === "stored" && (await new OpenAI({ baseURL, apiKey: "test" }).conversations.create());
      const result = await runner.run(agent, TASK, {
        stream: true,
        ...(conversation && { conversationId: conversation.id }),
      });
      for await (const _event of result);
      await result.completed;
      return result.finalOutput;
    },
  };
}

function aiSdk(
  provider: string,
  modelAt: (to: { baseURL: string; apiKey: string }) => LanguageModel,
): Client {
  return {
    provider,
    call: forecast,
    async run(baseURL) {
      const { fullStream, text } = streamText({
        model: modelAt({ baseURL, apiKey: "test" }),
        prompt: TASK,
        tools: { forecast: { description, inputSchema: parameters, execute } },
        stopWhen: stepCountIs(5),
        onError: () => {},
      });
      const whole = Promise.resolve(text);
      whole.catch(() => {});
      // The SDK reports an error as a part of the stream, and does not throw it.
      for await (const part of fullStream) if (part.type === "error") throw part.error;
      return whole;
    },
  };
}

const python = lazy(() => {
  const script = join(import.meta.dirname, "pydantic_agent.py");
  const child = spawn(pythonWith("pydantic-ai-slim[openai,anthropic]"), [script], {
    stdio: ["pipe", "pipe", "inherit"],
    env: { PYDANTIC_AI_NO_BANNER: "1", PYTHONWARNINGS: "ignore" },
  });
  const endings = new EventEmitter().setMaxListeners(0);
  createInterface(child.stdout).on("line", (line) => endings.emit(JSON.parse(line).id, JSON.parse(line)));
  return { input: child.stdin, endings };
});

function pydanticAi(provider: string, format: string, way: "streamed" | "plain" | "structured"): Client {
  return {
    provider,
    answerTool: way === "structured" ? "final_result" : undefined,
    call: forecast,
    async run(url) {
      const id = crypto.randomUUID();
      python().input.write(`${JSON.stringify({ id, url, format, way, task: TASK })}\n`);
      const [{ output, error }] = await once(python().endings, id);
      if (error) throw new Error(error);
      return output;
    },
  };
}

export const CLIENTS: Record<string, Client> = {
  codex: codexClient,
  "agents-sdk/responses": agentsSdk("responses"),
  "agents-sdk/chat": agentsSdk("chat"),
  "agents-sdk/plain": agentsSdk("plain"),
  "agents-sdk/stored": agentsSdk("stored"),
  "ai-sdk/responses": aiSdk("openai", (to) => createOpenAI(to)("gpt-5")),
  "ai-sdk/chat": aiSdk("openai", (to) => createOpenAI(to).chat("gpt-5")),
  "ai-sdk/messages": aiSdk("anthropic", ({ baseURL, apiKey }) =>
    createAnthropic({ baseURL: `${baseURL}/v1`, apiKey })("claude-sonnet-4-5"),
  ),
  "ai-sdk/gemini": aiSdk("gemini", ({ baseURL, apiKey }) =>
    createGoogleGenerativeAI({ baseURL: `${baseURL}/v1beta`, apiKey })("gemini-2.5-flash"),
  ),
  "ai-sdk/bedrock": aiSdk("bedrock", (to) =>
    createAmazonBedrock({ ...to, region: "us-east-1" })("anthropic.claude-sonnet-4-5-20250929-v1:0"),
  ),
  "pydantic-ai/responses": pydanticAi("openai", "responses", "streamed"),
  "pydantic-ai/chat": pydanticAi("openai", "chat", "streamed"),
  "pydantic-ai/messages": pydanticAi("anthropic", "messages", "streamed"),
  "pydantic-ai/plain": pydanticAi("openai", "responses", "plain"),
  "pydantic-ai/structured": pydanticAi("openai", "chat", "structured"),
};
