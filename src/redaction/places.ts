import type { Search } from "./finder.js";
import type { Secret } from "./kinds.js";
import { isRandom, looksSecret } from "./values.js";

/** Whose text is redacted. `shown` is anything else that people get to see, such as a message. */
export type TextOrigin = "request" | "answer" | "reply" | "shown";

/** What is known of the conversation that a text belongs to. */
export interface ConversationValues {
  isOwn(value: string): boolean;
  isSpared(value: string): boolean;
  /** Whether the client's own texts have this value, with no name that gives it away. */
  isInPrompt(secret: Secret): boolean;
}

/**
 * What counts as a secret in each place. A request gets its own values back in a replay, so a false alarm in it is
 * harmless. Nothing can be put back into an answer that its request does not have.
 */
export function acceptsIn(
  place: TextOrigin,
  { isOwn, isSpared, isInPrompt }: ConversationValues,
): Search["accepts"] {
  return (found, isKnown) => {
    const { value, origin, isDoubtful } = found;
    if (origin === "certain" || isOwn(value)) return true;
    if (isSpared(value)) return false;
    switch (place) {
      case "request":
        return true;
      case "answer":
        return !isKnown && !isDoubtful && looksSecret(value) && isInPrompt(found);
      case "reply":
        return isKnown ? origin === "reply" || isRandom(value) : !isDoubtful;
      case "shown":
        return isKnown || !isDoubtful;
    }
  };
}
