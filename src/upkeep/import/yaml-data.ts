import { isAlias, isMap, isScalar, isSeq, Lexer, type Node, parseDocument, type Scalar } from "yaml";
import { digitsOf } from "../../support/json-number.js";
import { exactInteger, stringifyExact } from "../../support/json-text.js";
import { LIMITS } from "../../support/limits.js";
import { decodeStrictly } from "./exchange.js";

const TOO_DEEP = `it is nested more than ${LIMITS.jsonDepth} levels deep`;
/** libyaml can put the quote that closes a text in the first column, which YAML 1.2 forbids. */
const UNINDENTED_QUOTE = /\n\n'(?=\n|$)/g;

/** Typed as PyYAML and Psych write them. Neither standard schema agrees: `n` and `1e3` are text. */
function scalarOf({ value, type, tag }: Scalar): unknown {
  const text = String(value ?? "");
  if (/[!:]binary$|python\/bytes$/.test(tag ?? "")) return decodeStrictly(text, "base64");
  if ((tag && !/[:/](?:int|long|float|bool|null|none)$/.test(tag)) || (!tag && type !== "PLAIN")) return text;
  if (/^(?:null|~|)$/i.test(text)) return null;
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^-?(?:0|[1-9]\d*)$/.test(text)) return exactInteger(text);
  return /^-?\d+\.\d*(?:e[-+]\d+)?$/i.test(text) ? Number(text) : text;
}

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;
/** For each list or mapping, how its items that look like numbers were written, where JSON would write them otherwise. */
const spellings = new WeakMap<object, Map<string, string>>();

function noteSpellings(holder: object, items: readonly (readonly [name: string, node: unknown])[]): void {
  for (const [name, node] of items) {
    if (!isScalar(node) || node.type !== "PLAIN" || node.tag) continue;
    const text = String(node.value);
    if (NUMBER.test(text) && JSON.stringify(Reflect.get(holder, name)) !== text)
      spellings.set(holder, (spellings.get(holder) ?? new Map<string, string>()).set(name, text));
  }
}

/**
 * The JSON text of a body that was stored as data, with `1.0` and `-0.0` as they were written.
 * In YAML 1.2, `1e3` is a number too.
 */
export function jsonTextOf(value: unknown, isYaml12 = false): string {
  if (typeof value !== "object" || value === null || digitsOf(value) !== undefined)
    return Object.is(value, -0) ? "-0.0" : stringifyExact(value);
  const items = Object.entries(value).map(([name, item]) => {
    const spelling = typeof item !== "string" || isYaml12 ? spellings.get(value)?.get(name) : undefined;
    return (
      (Array.isArray(value) ? "" : `${JSON.stringify(name)}:`) + (spelling ?? jsonTextOf(item, isYaml12))
    );
  });
  return Array.isArray(value) ? `[${items}]` : `{${items}}`;
}

/** Turns nodes into plain data. No tag builds an object or runs code. */
class DataReader {
  private readonly anchors = new Map<string, { value: unknown; size: number }>();
  private size = 0;
  private aliased = 0;

  read(node: unknown, depth = 0): unknown {
    if (depth > LIMITS.jsonDepth) throw new RangeError(TOO_DEEP);
    if (isAlias(node)) return this.resolve(node.source);
    const sizeBefore = this.size++;
    const value = this.valueOf(node, depth + 1);
    const anchor = (node as Node | null)?.anchor;
    if (anchor) this.anchors.set(anchor, { value, size: this.size - sizeBefore });
    return value;
  }

  private resolve(name: string): unknown {
    const anchor = this.anchors.get(name);
    if (!anchor) throw new Error(`the alias *${name} follows no whole anchor`);
    this.size += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > LIMITS.yamlAliasBytes) throw new RangeError("its aliases expand too far");
    return anchor.value;
  }

  private valueOf(node: unknown, depth: number): unknown {
    if (isScalar(node)) {
      this.size += node.source?.length ?? 0;
      return scalarOf(node);
    }
    if (isSeq(node)) {
      const items = node.items.map((item) => this.read(item, depth));
      noteSpellings(
        items,
        node.items.map((item, index) => [String(index), item]),
      );
      // A Python subclass of str, such as aiohttp's header names, is written as its one argument.
      return /python\/object/.test(node.tag ?? "") && items.length === 1 ? items[0] : items;
    }
    if (!isMap(node)) return null;
    const pairs = node.items.map(({ key, value }) => [
      String(this.read(key, depth)),
      this.read(value, depth),
    ]);
    const merged = pairs.flatMap(([name, value]) => (name === "<<" ? [value].flat().reverse() : []));
    const own = pairs.filter(([name]) => name !== "<<");
    const fields = Object.fromEntries([...merged.flatMap((other) => Object.entries(other ?? {})), ...own]);
    noteSpellings(
      fields,
      node.items.map(({ value }, index) => [pairs[index]?.[0] as string, value]),
    );
    return fields;
  }
}

/** Refuses a text past the limits before any memory is spent on it. */
function survey(text: string): void {
  let tokens = 0;
  let depth = 0;
  let openedInLine = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (token === "-" || token === "?") openedInLine++;
    else if (token === "\n") openedInLine = 0;
    if (depth + openedInLine > LIMITS.jsonDepth) throw new RangeError(TOO_DEEP);
    if (++tokens > LIMITS.yamlTokens)
      throw new RangeError(`it holds more than ${LIMITS.yamlTokens} YAML tokens`);
  }
}

/** Throws an `Error` whose message quotes nothing from the text, or a `RangeError` past a limit. */
export function parseYamlData(text: string): unknown {
  const source = text.replace(/\r\n?/g, "\n").replace(UNINDENTED_QUOTE, `\n\n${" ".repeat(100)}'`);
  survey(source);
  const options = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };
  const document = parseDocument(source, options);
  const [error] = document.errors;
  if (error) {
    const line = source.slice(0, error.pos[0]).split("\n").length;
    throw new Error(`line ${line}: ${error.message.replace(/: .*|\n.*/s, "")}`);
  }
  return new DataReader().read(document.contents);
}
