import type { AnswerPart, AssembledAnswer } from "../cassettes/overview.js";
import type { RecordedStream } from "../cassettes/stream.js";
import { deltaIn } from "../protocols/common/deltas.js";
import type { AnswerView, PartView } from "./views.js";

/** The end of a text, where it is a long run of letters and digits, as a key is. */
const KEY_SO_FAR = /(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])[\w+/=-]{16,}$/i;
const LONGEST_KEY = 512;

function partView(part: AnswerPart): PartView {
  if (part.type === "tool") return { type: part.type, id: part.id, name: part.name, text: part.arguments };
  if (part.type === "hosted") return { ...part, name: part.name ?? part.tool };
  return "citations" in part ? part : { type: part.type, text: part.text };
}

export function answerView({ id, choices, usage, error }: AssembledAnswer): AnswerView | undefined {
  if (choices.length === 0 && error === undefined) return undefined;
  const shown = choices.map(({ parts, finish, finishReason }) => ({
    parts: parts.map(partView),
    finish,
    finishReason,
  }));
  return { id, choices: shown, usage, error };
}

export function joinedDeltas({ framing, frames }: RecordedStream): AnswerView | undefined {
  const events = frames.flatMap(({ bytes }) => framing.decode(bytes));
  const text = events.map(({ data }) => deltaIn(data) ?? "").join("");
  return text ? { choices: [{ parts: [{ type: "text", text }] }], isGuessed: true } : undefined;
}

/** The redactor knows a secret only whole, and an unfinished stream may stop inside one. */
export function keysSoFar(answer: AnswerView | undefined): string[] {
  const parts = answer?.choices.flatMap((choice) => choice.parts) ?? [];
  return parts.flatMap(({ text }) => KEY_SO_FAR.exec(text.slice(-LONGEST_KEY))?.[0] ?? []);
}
