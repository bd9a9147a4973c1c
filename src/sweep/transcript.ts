import { canonicalJson, tryParse } from "../core/json.js";
import type { Prompt } from "../core/prompt.js";

/** One thing that was said in a conversation. Clients group these into messages in different ways. */
export interface Utterance {
  readonly kind: "system" | "user" | "assistant" | "call" | "result";
  readonly text: string;
  /** The same, without the numbers and ids that change from run to run. */
  readonly gist: string;
  /** A call's tool, or whether a result reports a failure. */
  readonly tool?: string;
  readonly isError?: boolean;
}

const CHANGING = /[0-9a-f-]*\d[0-9a-f.:-]*/gi;
const REPORTS_FAILURE =
  /error|invalid|fail|exception|unable to|could not|cannot|unknown tool|not found|abort|try again/i;
const FAILURE_CHARACTERS = 300;

/** What the model said is exactly what the client was sent, so any change in it is damage. */
export function isModels(kind: Utterance["kind"]): boolean {
  return kind === "assistant" || kind === "call";
}

function said(kind: Utterance["kind"], text: string, more: Partial<Utterance> = {}): Utterance {
  return { kind, text, gist: isModels(kind) ? text.trim() : text.replace(CHANGING, "#"), ...more };
}

/** A request's conversation, without its ids and reasoning. */
export function transcriptOf({ turns }: Prompt): Utterance[] {
  return turns.flatMap(({ role, text, toolCalls = [], isError }) => {
    if (role === "tool") {
      return said("result", text, {
        isError: isError || REPORTS_FAILURE.test(text.slice(0, FAILURE_CHARACTERS)),
      });
    }
    const calls = toolCalls.map(({ name, arguments: json }) => {
      return said("call", `${name} ${canonicalJson(tryParse(json || "{}") ?? json)}`, { tool: name });
    });
    return text === "" ? calls : [said(role, text), ...calls];
  });
}
