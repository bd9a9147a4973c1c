import { fingerprint } from "../../support/fingerprint.js";
import { tryParse } from "../../support/json.js";
import type { AnswerView, MessageView } from "../views.js";
import type { Digest } from "./digest.js";

type Parts = AnswerView["choices"][number]["parts"];

export function answerOf({ attempts }: Digest): AnswerView | undefined {
  return attempts.at(-1)?.view.answer;
}

/** An assistant's message, in the form that an answer has. */
export function partsOf({ text, toolCalls = [] }: MessageView): Parts {
  const calls = toolCalls.map(({ id, name, arguments: json }) => ({ type: "tool", id, name, text: json }));
  return [{ type: "text", text }, ...calls];
}

/** The same for an answer and for a client's copy of it, which may be spaced and split in its own way. */
export function contentKey(parts: Parts): number {
  const spoken = parts.filter(({ type }) => ["text", "refusal", "audio"].includes(type));
  const calls = parts.filter(({ type }) => type === "tool");
  return fingerprint([
    spoken.map(({ text }) => text.replace(/\s+/g, "")).join(""),
    calls.map(({ name, text }) => [name, tryParse(text || "{}") ?? text]),
  ]);
}

/** Where a request's last run of assistant messages lies: its copy of the answer that it follows. */
export function echoIn({ messages }: Digest): { start: number; end: number } {
  const end = messages.findLastIndex(({ view }) => view.role === "assistant") + 1;
  const start = messages.findLastIndex(({ view }, index) => index < end && view.role !== "assistant") + 1;
  return { start, end };
}
