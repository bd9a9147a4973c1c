import type { Message } from "../../core/prompt.js";

function carriesOn(next: Message, last: Message | undefined): last is Message {
  const isPlain = (message: Message): boolean => message.role === "assistant" && !message.attachments?.length;
  return last !== undefined && isPlain(last) && isPlain(next) && !(last.toolCalls && next.text);
}

/** Some clients send an answer back as one message for each delta that it came in. This joins them again. */
export function withWholeAnswers(messages: readonly Message[]): Message[] {
  const whole: Message[] = [];
  for (const next of messages) {
    const last = whole.at(-1);
    if (!carriesOn(next, last)) {
      whole.push(next);
      continue;
    }
    whole[whole.length - 1] = {
      role: "assistant",
      text: last.text + next.text,
      reasoning: next.reasoning === undefined ? last.reasoning : (last.reasoning ?? "") + next.reasoning,
      toolCalls: next.toolCalls ? [...(last.toolCalls ?? []), ...next.toolCalls] : last.toolCalls,
    };
  }
  return whole;
}
