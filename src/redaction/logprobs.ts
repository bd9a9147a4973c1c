import { isObject, type JsonObject } from "../core/json.js";
import { parseJson, stringifyExact } from "../core/json-text.js";
import { placeOf, replaceAcross } from "./deltas.js";
import { partsOf, type Replacement, replaced } from "./segments.js";

/** One token that the model chose. */
interface Token {
  text: string;
  /** Writes `text` back, and takes out what else would spell the old token. */
  write(): void;
}

const HOLDS_TOKENS = /"tokens?":\s*["[]/;
const ALTERNATIVES = /^top_?(?:logprobs|candidates)$/i;

/** Visits each list of chosen tokens: Chat's and Responses' entries, Completions' `tokens`, Gemini's candidates. */
function visitLists(holder: unknown, path: string, visit: (path: string, tokens: Token[]) => void): void {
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

/** Log probabilities spell an answer out again: token by token, as bytes, and among the alternatives. */
export function replaceInLogprobs(
  frames: readonly string[],
  find: (text: string) => Replacement[],
): string[] {
  const channels = new Map<string, Token[]>();
  const documents = frames.map((frame) => {
    const found: { start: number; end: number; value: unknown; tokens: [Token, string][] }[] = [];
    if (!frame.includes("ogprobs") || !HOLDS_TOKENS.test(frame)) return found;
    partsOf(frame, (start, end) => {
      const { exact: value } = parseJson(frame.slice(start, end), {
        jsonDepth: Infinity,
        jsonValues: Infinity,
      });
      const tokens: [Token, string][] = [];
      visitLists(value, placeOf(frame), (place, list) => {
        const channel = channels.get(place) ?? [];
        channels.set(place, channel);
        for (const token of list) {
          channel.push(token);
          tokens.push([token, token.text]);
        }
      });
      found.push({ start, end, value, tokens });
    });
    return found;
  });
  for (const channel of channels.values()) replaceAcross(channel, find);
  return frames.map((frame, index) => {
    const replacements = (documents[index] ?? []).flatMap(({ start, end, value, tokens }) => {
      const changed = tokens.filter(([token, original]) => token.text !== original);
      for (const [token] of changed) token.write();
      return changed.length ? [{ start, end, text: stringifyExact(value) }] : [];
    });
    return replaced(frame, replacements);
  });
}
