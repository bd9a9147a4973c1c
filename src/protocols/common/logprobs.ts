import { isObject, type JsonObject } from "../../support/json.js";

/** One token that the model chose. */
export interface Token {
  text: string;
  /** Writes `text` back, and takes out what else would spell the old token. */
  write(): void;
}

const HOLDS_TOKENS = /"tokens?":\s*["[]/;
const ALTERNATIVES = /^top_?(?:logprobs|candidates)$/i;

export function holdsTokens(frame: string): boolean {
  return frame.includes("ogprobs") && HOLDS_TOKENS.test(frame);
}

/** Visits each list of chosen tokens: Chat's and Responses' entries, Completions' `tokens`, Gemini's candidates. */
export function visitLists(
  holder: unknown,
  path: string,
  visit: (path: string, tokens: Token[]) => void,
): void {
  if (typeof holder !== "object" || holder === null) return;
  for (const [name, list] of Object.entries(holder)) {
    if (ALTERNATIVES.test(name)) continue;
    const place = `${path}.${name}`;
    const isTokens =
      Array.isArray(list) &&
      /logprobs/i.test(place) &&
      list.every((entry) => typeof (isObject(entry) ? entry.token : entry) === "string");
    if (!isTokens) visitLists(list, place, visit);
    else
      visit(
        place,
        list.map((_entry, index) => tokenAt(holder as JsonObject, list, index)),
      );
  }
}

function tokenAt(holder: JsonObject, list: (string | JsonObject)[], index: number): Token {
  const entry = list[index] as string | JsonObject;
  return {
    text: typeof entry === "string" ? entry : (entry.token as string),
    write() {
      const { text } = this;
      if (Array.isArray(holder.top_logprobs)) holder.top_logprobs[index] = {};
      if (Array.isArray(holder.topCandidates)) holder.topCandidates[index] = { candidates: [] };
      if (Array.isArray(holder.token_ids)) holder.token_ids[index] = 0;
      if (typeof entry === "string") list[index] = text;
      else {
        entry.token = text;
        if (entry.bytes) entry.bytes = [...Buffer.from(text)];
        if (entry.top_logprobs) entry.top_logprobs = [];
        if (entry.tokenId) entry.tokenId = 0;
      }
    },
  };
}
