import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterAll, beforeAll, beforeEach } from "vitest";
import * as z from "zod";
import { startTape } from "../../src/index.js";

/** Leiolai takes it for a restricted key, which needs no `mode`. */
export const KEY = "test-private";

export const MODELS = {
  leiolai: "leiolai-1",
  avey: "olive",
  openai: "gpt-5",
  anthropic: "claude-sonnet-4-5",
};

export const ENDPOINTS = Object.entries({
  leiolai: ["chat", "responses", "messages", "completions"],
  avey: ["chat", "responses"],
  openai: ["chat", "responses", "completions"],
  anthropic: ["messages"],
}).flatMap(([provider, formats]) => formats.map((format) => ({ provider, format })));

/** Each provider of these formats, streamed and plain. */
export function targets(...formats) {
  return ENDPOINTS.filter(({ format }) => formats.includes(format)).flatMap((endpoint) =>
    [true, false].map((stream) => ({ ...endpoint, stream, model: MODELS[endpoint.provider] })),
  );
}

export const TITLE = "$provider $format, stream: $stream";

/** One server for the file, reset before each test. */
export function sharedTape() {
  const shared = { tape: undefined };
  beforeAll(async () => {
    shared.tape = await startTape({ env: {} });
  });
  beforeEach(() => shared.tape.reset());
  afterAll(() => shared.tape.close());
  return shared;
}

export function openaiFor(tape, provider, apiKey = KEY) {
  return new OpenAI({ baseURL: tape.baseURL(provider), apiKey, maxRetries: 0 });
}

export function anthropicFor(tape, provider) {
  return new Anthropic({ baseURL: tape.baseURL(provider, "messages"), apiKey: KEY, maxRetries: 0 });
}

export const said = (content) => [{ role: "user", content }];

export const QUESTION = "What is the weather in Oslo?";
export const City = z.object({ city: z.string(), unit: z.enum(["celsius", "kelvin"]) });
export const Report = z.object({
  title: z.string().min(3),
  rating: z.number().int().min(1).max(5),
  days: z.array(z.object({ date: z.iso.date(), note: z.string().nullable() })).min(2),
  source: z.union([z.object({ id: z.uuid() }), z.object({ email: z.email() })]),
});
export const REPORT = {
  title: "Sleet — 2 °C",
  rating: 2,
  days: [
    { date: "2026-01-01", note: null },
    { date: "2026-01-02", note: "🌨" },
  ],
  source: { email: "met@example.com" },
};
