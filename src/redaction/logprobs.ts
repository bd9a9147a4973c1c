import { placeOf } from "../protocols/common/deltas.js";
import { holdsTokens, type Token, visitLists } from "../protocols/common/logprobs.js";
import { parseJson, stringifyExact } from "../support/json-text.js";
import { replaceAcross } from "./deltas.js";
import { partsOf, type Replacement, replaced } from "./segments.js";

/** Log probabilities spell an answer out again: token by token, as bytes, and among the alternatives. */
export function replaceInLogprobs(
  frames: readonly string[],
  find: (text: string) => Replacement[],
): string[] {
  const channels = new Map<string, Token[]>();
  const documents = frames.map((frame) => {
    const found: { start: number; end: number; value: unknown; tokens: [Token, string][] }[] = [];
    if (!holdsTokens(frame)) return found;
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
