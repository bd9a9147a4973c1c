import { isDeepStrictEqual } from "node:util";
import type { Prompt } from "../core/prompt.js";
import type { JsonObject } from "../support/json.js";
import { isSameValue } from "./request-hash.js";
import type { Turn } from "./turn.js";

/** Each turn repeats its history. So that work need not, this finds the turns whose messages a longer one has too. */

/** A turn, and the longest one of its conversation before it. */
export interface ChainStep {
  readonly turn: Turn;
  readonly messages: readonly unknown[];
  readonly earlier: ChainStep | undefined;
}

/** How many of the turns that open alike are tried. Missing one only costs time. */
const TURNS_TRIED = 50;

/** What some of a turn's messages say, with no setup around them. */
export function promptFrom({ operation: { codec } }: Turn, messages: readonly unknown[]): Prompt["messages"] {
  const body: JsonObject = { [codec?.conversation.messages ?? ""]: messages };
  return codec?.readPrompt(body).messages ?? [];
}

/** A client may move a cache mark from one message to the next. */
function carriesOn(turn: Turn, messages: readonly unknown[], earlier: ChainStep): boolean {
  if (earlier.messages.length >= messages.length) return false;
  const saysTheSame = (message: unknown, index: number): boolean =>
    isSameValue(message, messages[index]) ||
    isDeepStrictEqual(promptFrom(turn, [message]), promptFrom(turn, [messages[index]]));
  // Conversations differ most at their ends.
  return earlier.messages.findLastIndex((message, index) => !saysTheSame(message, index)) === -1;
}

/** A step for each turn, in the order given. */
export function stepsOf(turns: readonly Turn[]): ChainStep[] {
  const byOpening = new Map<string, ChainStep[]>();
  const steps = new Map<Turn, ChainStep>();
  const byLength = turns
    .map((turn) => ({ turn, messages: turn.conversation()?.messages ?? [] }))
    .sort((one, other) => one.messages.length - other.messages.length);
  for (const { turn, messages } of byLength) {
    const opening = JSON.stringify([turn.operation.format, promptFrom(turn, messages.slice(0, 1))]);
    const alike = byOpening.get(opening) ?? [];
    const earlier = alike.slice(-TURNS_TRIED).findLast((other) => carriesOn(turn, messages, other));
    const step = { turn, messages, earlier };
    steps.set(turn, step);
    if (messages.length > 0) alike.push(step);
    byOpening.set(opening, alike);
  }
  return turns.map((turn) => steps.get(turn) as ChainStep);
}

/** The steps in groups, each a longest turn and then those before it that no other group has. */
export function chainsOf(steps: readonly ChainStep[]): ChainStep[][] {
  const taken = new Set<ChainStep>();
  const longestFirst = steps.toSorted((one, other) => other.messages.length - one.messages.length);
  return longestFirst.flatMap((last) => {
    const chain: ChainStep[] = [];
    for (let step: ChainStep | undefined = last; step && !taken.has(step); step = step.earlier) {
      taken.add(step);
      chain.push(step);
    }
    return chain.length > 0 ? [chain] : [];
  });
}
