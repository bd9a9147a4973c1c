import { tryParse } from "../support/json.js";

const JSON_TOKEN = /"(?:[^"\\]|\\.)*(?:"|\\?$)|[{}[\]]/gs;
const LONGEST_JSON = 100_000;

/** The shortest text that makes the start of a JSON value whole. */
function closing(start: string, word: string): string | undefined {
  const closers: string[] = [];
  for (const [token] of start.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") closers.push(token === "{" ? "}" : "]");
    else if (token === "}" || token === "]") closers.pop();
  }
  const value = JSON.stringify(word);
  const end = closers.reverse().join("");
  // It may have stopped before a value, in a string, in or after a key, after a comma, or after a value.
  return [value, value.slice(1), `answer": ${value}`, `: ${value}`, `"answer": ${value}`, ""]
    .map((rest) => rest + end)
    .find((rest) => tryParse(start + rest) !== undefined);
}

function continueJson(start: string, whole: string, word: string): string | undefined {
  const compact = start.replace(/("(?:[^"\\]|\\.)*"?)|\s+/g, "$1");
  return whole.startsWith(compact) ? whole.slice(compact.length) : closing(start, word);
}

interface Material {
  /** A whole answer in JSON. */
  json(): string;
  sentence(): string;
  readonly word: string;
}

/** What follows the start of an answer that the client wrote, closing what that opened. */
export function continuePrefill(prefill: string, { json, sentence, word }: Material): string {
  const [, fence, language, body = ""] = /^\s*(```(\w*))?\s*(.*)$/s.exec(prefill) ?? [];
  const [before, after] = fence && !body.includes("```") ? [body ? "" : "\n", "\n```"] : ["", ""];
  const isJson = body.length < LONGEST_JSON && (/^[{[]/.test(body) || (language === "json" && !body));
  const rest = isJson ? continueJson(body, json(), word) : undefined;
  if (rest !== undefined) return before + rest + after;
  if (after) return `\n${sentence()}${after}`;
  const tag = /<([A-Za-z][\w-]*)>$/.exec(prefill.slice(-100))?.[1];
  if (tag) return `${sentence()}</${tag}>`;
  const isMidSentence = /[\p{L}\d,]$/u.test(prefill.slice(-2));
  return ` ${isMidSentence ? sentence().replace(/^./, (first) => first.toLowerCase()) : sentence()}`;
}
