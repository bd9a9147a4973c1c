// What the server said in two sessions is never the same text: each has ids and times of its own.
import type { StoredMessage } from "../../cassettes/socket.js";

const ID_VALUE = /(?<="(?!event_id)(?:\w{1,40}_)?id":\s?")[^"]+/g;
const MADE_UP_FIELD = /"(?:(?:\w{1,40}_)?id|\w{1,40}Id|obfuscation)":\s?(?:"[^"]*"|\d+)/g;
const WORD = /\[REDACTED[^\]]{0,40}\]|\w[\w.:+-]*/g;

/** Such as a time, a nonce or a redacted token. */
const isMadeUp = (word: string): boolean => word.startsWith("[") || (word.length >= 8 && /\d/.test(word));

function gistOf([, , content]: StoredMessage): string {
  if (typeof content !== "string") return content.base64;
  return content.replace(MADE_UP_FIELD, "").replace(WORD, (word) => (isMadeUp(word) ? "" : word));
}

/** Whether two runs of messages say the same, as far as both go. */
export function areAlike(one: readonly StoredMessage[], other: readonly StoredMessage[]): boolean {
  return one.slice(0, other.length).every((message, index) => {
    const twin = other[index] as StoredMessage;
    return message[2] === twin[2] || gistOf(message) === gistOf(twin);
  });
}

/** The ids that a server's messages give out, in the order in which they first come. */
export function idsIn(messages: readonly StoredMessage[]): string[] {
  const texts = messages.flatMap(([, , content]) => (typeof content === "string" ? content : []));
  return [...new Set(texts.flatMap((text) => text.match(ID_VALUE) ?? []))];
}
