import type { Turn } from "../cassettes/turn.js";
import { recordedGist } from "../changes/contrast.js";
import { type Gist, gistOf } from "../changes/gist.js";
import { piecesOfType } from "../core/answer.js";
import type { Message } from "../core/prompt.js";
import type { Decoded } from "../protocols/codec.js";
import { answerOf } from "./answers.js";

const namedBy = ({ operation: { codec, body } }: Turn): unknown[] =>
  codec?.conversation.storedHistory?.flatMap((field) => body[field] ?? []) ?? [];

function messageOf({ choices: [choice] }: Decoded): Message {
  const parts = choice?.parts ?? [];
  return {
    role: "assistant",
    text: piecesOfType(parts, "text").join(""),
    toolCalls: parts.flatMap((part) =>
      part.type === "tool" ? { ...part, arguments: part.pieces.join("") } : [],
    ),
  };
}

/** The turns that only name an earlier answer, each with the whole conversation that another format would send. */
export function withHistories(turns: readonly Turn[]): [Turn, Gist][] {
  if (!turns.some((turn) => namedBy(turn).length > 0)) return [];
  const histories = new Map<string, Message[]>();
  const timeOf = ({ facts }: Turn): number => facts.times[0] ?? 0;
  const found: [Turn, Gist][] = [];
  for (const turn of turns.toSorted((one, other) => timeOf(one) - timeOf(other))) {
    const { prompt } = recordedGist(turn);
    const [name] = namedBy(turn);
    const earlier = name === undefined ? [] : histories.get(`${turn.folder}/${name}`);
    if (!prompt || !earlier || !turn.operation.codec?.conversation.storedHistory) continue;
    const opening = Math.max(
      0,
      prompt.messages.findIndex(({ role }) => role !== "system"),
    );
    const messages = [...earlier, ...prompt.messages.slice(opening)];
    const whole = { ...prompt, messages: [...prompt.messages.slice(0, opening), ...messages] };
    if (name !== undefined) found.push([turn, gistOf(turn.request, turn.operation, whole)]);
    for (const answer of turn.playedTakes().flatMap((take) => answerOf(turn.operation, take) ?? []))
      histories.set(`${turn.folder}/${answer.id}`, [...messages, messageOf(answer)]);
  }
  return found;
}
