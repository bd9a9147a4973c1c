import type { AttemptView, ConversationView, MessageView, TurnView } from "../views.js";
import type { Digest } from "./digest.js";
import { answerOf, contentKey, echoIn, partsOf } from "./echo.js";
import type { Link } from "./links.js";

/** Whether these assistant messages hold nothing but the answer to `before`. */
function repeatsAnswer(messages: readonly MessageView[], before: Digest): boolean {
  const key = contentKey(messages.flatMap(partsOf));
  const choice = answerOf(before)?.choices.find(({ parts }) => contentKey(parts) === key);
  const reasoned = choice?.parts.map(({ type, text }) => (type === "reasoning" ? text : "")).join("");
  return (
    reasoned !== undefined &&
    messages.every(({ reasoning = "", attachments }) => reasoned.includes(reasoning) && !attachments?.length)
  );
}

function addedTo(before: Digest | undefined, digest: Digest): Omit<TurnView, "attempts"> {
  const { system, messages, prefixes, tools } = digest;
  const sent = before?.prefixes.length ?? 0;
  const isExtension = prefixes[sent - 1] === before?.prefixes.at(-1);
  const echo = echoIn(digest);
  const rest = messages.slice(isExtension ? sent : echo.start).map(({ view }) => view);
  const firstNew = rest.findIndex(({ role }) => role !== "assistant");
  const isEchoed = before && firstNew > 0 && repeatsAnswer(rest.slice(0, firstNew), before);
  const newSystem = system.filter(({ key }) => !before?.system.some((old) => old.key === key));
  return {
    added: [...newSystem.map(({ view }) => view), ...rest.slice(isEchoed ? firstNew : 0)],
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
