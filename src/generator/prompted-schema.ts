import { lastUserText, type Prompt } from "../core/prompt.js";
import { isObject, type JsonObject, tryParse } from "../support/json.js";
import { stringEnd } from "../support/json-text.js";

/** Text that opens objects and never closes them would otherwise take quadratic time. */
const MOST_SCANNED_CHARS = 500_000;
const LEAD_CHARS = 700;
const ASKS = /\b(?:respon|answer|output|return|repl[iy]|format|provide|produce|extract|generate|give)/i;
const QUOTED_KEY = /[`'"]([A-Za-z_][\w-]{0,63})[`'"]/g;

interface Found {
  readonly value: JsonObject;
  /** The words that lead up to it. */
  readonly lead: string;
}

function objectEnd(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = stringEnd(text, index) - 1;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return index + 1;
  }
  return text.length;
}

/** A schema that is put into a Python f-string comes as a dict. */
function fromPython(text: string): string {
  const words: Record<string, string> = { True: "true", False: "false", None: "null" };
  return text.replace(
    /"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|\b(?:True|False|None)\b/g,
    (token, inner?: string) => (inner === undefined ? (words[token] ?? token) : JSON.stringify(inner)),
  );
}

function objectsIn(text: string): Found[] {
  const found: Found[] = [];
  const opening = /\{\s*["']/g;
  let scanned = 0;
  for (let match = opening.exec(text); match && scanned < MOST_SCANNED_CHARS; match = opening.exec(text)) {
    const source = text.slice(match.index, objectEnd(text, match.index));
    scanned += source.length + LEAD_CHARS;
    const value =
      scanned < MOST_SCANNED_CHARS && tryParse(match[0].endsWith("'") ? fromPython(source) : source);
    if (!isObject(value)) continue;
    found.push({ value, lead: text.slice(Math.max(match.index - LEAD_CHARS, 0), match.index) });
    opening.lastIndex = match.index + source.length;
  }
  return found;
}

function isSchema({ value: { type, properties, items, $defs } }: Found): boolean {
  if (isObject(properties))
    return (type ?? "object") === "object" && Object.values(properties).every(isObject);
  return (type === "array" && isObject(items)) || isObject($defs);
}

function objectSchema(entries: readonly [string, unknown][]): JsonObject {
  return { type: "object", properties: Object.fromEntries(entries), required: entries.map(([key]) => key) };
}

function schemaOfExample(example: unknown, depth = 0): JsonObject {
  if (example === null || depth > 8) return {};
  if (Array.isArray(example)) return { type: "array", items: schemaOfExample(example[0] ?? "", depth + 1) };
  if (!isObject(example)) return { type: Number.isInteger(example) ? "integer" : typeof example };
  return objectSchema(
    Object.entries(example).map(([key, value]) => [key, schemaOfExample(value, depth + 1)]),
  );
}

/** "Respond in JSON with `setup` and `punchline` keys". */
function schemaOfKeys(text: string): JsonObject | undefined {
  const sentence =
    /[^.\n]{0,300}\b(?:keys?|fields?)\b[^.\n]{0,300}/i.exec(text.slice(-4 * LEAD_CHARS))?.[0] ?? "";
  const keys = Array.from(sentence.matchAll(QUOTED_KEY), (match) => match[1] as string);
  return keys.length > 0 ? objectSchema(keys.map((key) => [key, { type: "string" }])) : undefined;
}

/**
 * The schema that the prompt's own words ask the answer to follow. In JSON mode, an example or a list of
 * keys will do. The last one wins, as instructions often show a sample schema first.
 */
export function promptedSchema(prompt: Prompt): JsonObject | undefined {
  const isJsonMode = prompt.json !== undefined;
  const texts = [
    ...prompt.messages.filter(({ role }) => role === "system").map(({ text }) => text),
    lastUserText(prompt),
  ];
  const found = texts.filter((text) => isJsonMode || text.includes("properties")).flatMap(objectsIn);
  const isAskedFor = ({ lead }: Found): boolean => /json/i.test(lead) && ASKS.test(lead);
  const schema = found.findLast(
    (one) => isSchema(one) && (isJsonMode || (isAskedFor(one) && /schema/i.test(one.lead))),
  );
  if (schema || !isJsonMode) return schema?.value;
  const example = found.findLast(isAskedFor);
  return example ? schemaOfExample(example.value) : texts.map(schemaOfKeys).findLast(Boolean);
}
