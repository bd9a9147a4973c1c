import type { Digest } from "./conversation/digest.js";
import type { AnswerView, AttemptView, Figures, Position, Row } from "./views.js";

const PREVIEW_CHARACTERS = 200;
/** A stream sent all at once has no pace to speak of. */
const SHORTEST_PACED_MS = 10;

/** The text is redacted already: half a secret would no longer be recognised. */
function preview(text: string): string {
  return text.slice(0, PREVIEW_CHARACTERS).toWellFormed();
}

function answerLine({ error, session, choices: [choice] }: AnswerView): string {
  if (session) return session.findLast(({ role, text }) => role === "assistant" && text)?.text ?? "";
  const parts = choice?.parts ?? [];
  const calls = parts.flatMap(({ type, name, text }) => (type === "tool" ? `${name}(${preview(text)})` : []));
  return error ?? (calls.join(", ") || (parts.findLast(({ text }) => text.trim())?.text ?? ""));
}

export function rowOf(digest: Digest, attempt: AttemptView, position: Position): Row {
  const { status, marks, events, tokens, firstTokenMs, tokensPerSecond, totalMs, answer } = attempt;
  return {
    provider: preview(digest.provider),
    method: digest.method,
    path: preview(digest.path),
    model: preview(digest.model),
    prompt: preview(
      digest.prompt || (answer?.session?.find(({ role, text }) => role === "user" && text)?.text ?? ""),
    ),
    answer: answer ? preview(answerLine(answer)) : "",
    ...{ status, marks, events, tokens, firstTokenMs, tokensPerSecond, totalMs },
    ...position,
  };
}

/** The finishes that mean the answer is not all that the model had to say. */
export function earlyFinishes(answer: AnswerView | undefined): string[] {
  const finishes = answer?.choices.map(({ finish }) => finish) ?? [];
  return ["length", "content_filter"].filter((finish) => finishes.includes(finish));
}

/** From the first token to the end. */
export function tokensPerSecond(
  { tokens, firstTokenMs }: Pick<Figures, "tokens" | "firstTokenMs">,
  endMs: number,
): number | undefined {
  const span = endMs - (firstTokenMs ?? endMs);
  return span >= SHORTEST_PACED_MS && tokens > 1 ? (tokens / span) * 1000 : undefined;
}
