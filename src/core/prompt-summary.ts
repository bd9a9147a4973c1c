import { isObject, type JsonObject } from "../support/json.js";
import { freshToolResults, lastUserText, type Prompt, systemText } from "./prompt.js";

/** What a request asks, the same in every format. */
export interface PromptSummary {
  /** The last text that the human wrote. */
  readonly prompt: string;
  /** The system prompt. */
  readonly system: string;
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  /** The results sent since the human last wrote. */
  readonly toolResults: readonly { readonly name: string | undefined; readonly text: string }[];
}

/** The text of a string, or of messages and content parts in the shape that Responses takes. */
export function textIn(input: unknown): string {
  if (typeof input === "string") return input;
  if (Array.isArray(input)) return input.map(textIn).join("\n");
  return isObject(input) ? textIn(input.content ?? input.text) : "";
}

/** Continuous sessions and embeddings have no conversation, only an `input`. */
export function promptText(prompt: Prompt | undefined, { input }: JsonObject): string {
  return prompt ? lastUserText(prompt) : textIn(input);
}

export function summaryOf(prompt: Prompt | undefined, body: JsonObject): PromptSummary {
  return {
    prompt: promptText(prompt, body),
    system: prompt ? systemText(prompt) : "",
    tools: prompt?.tools.map(({ name }) => name) ?? [],
    toolResults: prompt ? freshToolResults(prompt) : [],
  };
}
