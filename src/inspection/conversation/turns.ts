import type { AnswerView, AttemptView, ConversationView, MessageView, PartView, TurnView } from "../views.js";
import type { Digest } from "./digest.js";
import { answerOf, contentKey, echoIn, partsOf } from "./echo.js";
import type { Link } from "./links.js";

/** Whether a message holds nothing but some of this answer: all its text, a part of it, or its calls. */
function repeats(message: MessageView, { choices }: AnswerView): boolean {
  const { role, reasoning = "", attachments = [] } = message;
  if (role !== "assistant" || attachments.length > 0) return false;
  return choices.some(({ parts }) => {
    const reasoned = parts.map(({ type, text }) => (type === "reasoning" ? text : "")).join("");
    const pieces = [[], parts.filter(({ type }) => type !== "tool"), ...parts.map((part) => [part])];
    const keys = new Set(pieces.map(contentKey));
    const isHosted = ({ id }: PartView): boolean =>
      parts.some((one) => one.type === "hosted" && one.id === id);
    return (
      reasoned.includes(reasoning) &&
      partsOf(message).every((part) => keys.has(contentKey([part])) || isHosted(part))
    );
  });
}

function addedTo(before: Digest | undefined, digest: Digest): Omit<TurnView, "attempts"> {
  const { system, messages, prefixes, tools } = digest;
  const sent = before?.prefixes.length ?? 0;
  const isExtension = prefixes[sent - 1] === before?.prefixes.at(-1);
  const echo = echoIn(digest);
  const rest = messages.slice(isExtension ? sent : echo.start).map(({ view }) => view);
  const firstNew = rest.findIndex(({ role }) => role !== "assistant");
  const answer = before && answerOf(before);
  const fresh = rest.filter((message, index) => !(answer && index < firstNew && repeats(message, answer)));
  const newSystem = system.filter(({ key }) => !before?.system.some((old) => old.key === key));
  return {
    added: [...newSystem.map(({ view }) => view), ...fresh],
    tools: `${tools}` === `${before?.tools ?? ""}` ? undefined : [...tools],
    // With no answer in it at all, it leaves the history to the provider.
    isRewritten: !isExtension && echo.end > 0,
  };
}

/** A conversation turn by turn, each with only what it adds. */
export function conversationView(chain: readonly Link[]): ConversationView {
  const turns: TurnView[] = [];
  for (const { digest, previous, isRetry } of chain) {
    const attempts: AttemptView[] = digest.attempts.map(({ view }) => view);
    if (isRetry) turns.at(-1)?.attempts.push(...attempts);
    else turns.push({ ...addedTo(previous?.digest, digest), attempts });
  }
  return { turns };
}
