import { isObject, type JsonObject } from "../../support/json.js";
import type { CassetteFile, PackedSetup, PackedTake, PackedTurn } from "./file-schema.js";

/**
 * Lays a file out for people and for git. Each tool, message, frame and line of text is one line, and no line's
 * layout depends on its width, so a change touches only its own lines.
 */

type Print<Value = unknown> = (value: Value, indent: string) => string;

function block(brackets: string, items: readonly string[], indent: string, gap = ""): string {
  if (items.length === 0) return brackets;
  return `${brackets[0]}\n${indent}\t${items.join(`,\n${gap}${indent}\t`)}\n${indent}${brackets[1]}`;
}

const listOf =
  <Item>(print: Print<Item>): Print<readonly Item[]> =>
  (items, indent) =>
    block(
      "[]",
      items.map((item) => print(item, `${indent}\t`)),
      indent,
    );

const entriesOf = (fields: object): [string, unknown][] =>
  Object.entries(fields).filter(([, value]) => value !== undefined);

/** One field a line. `printFor` gives the layout of those that take more. */
const fieldsOf =
  (printFor: (name: string) => Print<never> | undefined, gap = ""): Print<object> =>
  (fields, indent) => {
    const lines = entriesOf(fields).map(
      ([name, value]) =>
        `${JSON.stringify(name)}: ${(printFor(name) ?? inline)(value as never, `${indent}\t`)}`,
    );
    return block("{}", lines, indent, gap);
  };

/** The fields that have a layout of their own come last, in the order of those. */
const fieldsWith =
  (layouts: Record<string, Print<never>>): Print<object> =>
  (fields, indent) => {
    const names = Object.keys(layouts);
    const sorted = Object.entries(fields).sort(([one], [other]) => names.indexOf(one) - names.indexOf(other));
    const printFor = (name: string): Print<never> | undefined =>
      names.includes(name) ? layouts[name] : undefined;
    return fieldsOf(printFor)(Object.fromEntries(sorted), indent);
  };

const lines = listOf<string>((line) => JSON.stringify(line));

function inline(value: unknown, indent: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, indent)).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const fields = entriesOf(value).map(([name, item]) => {
    const isLines = name === "$lines" && Array.isArray(item);
    return `${JSON.stringify(name)}: ${isLines ? lines(item, indent) : inline(item, indent)}`;
  });
  return `{${fields.join(", ")}}`;
}

const rows = listOf(inline);
const open = fieldsWith({});

/** Git cannot merge changes to neighbouring lines, so a prompt stands between two that never change. */
function bodyField(value: unknown, indent: string): string {
  if (typeof value === "string" && value.includes(" ")) return inline({ $lines: [value] }, indent);
  if (Array.isArray(value)) return rows(value, indent);
  return isObject(value) && !("$lines" in value) ? open(value, indent) : inline(value, indent);
}

/** A blank line keeps the fields apart, for the same reason. */
const bodyFields = fieldsOf(() => bodyField, "\n");

const setup: Print<PackedSetup> = fieldsWith({
  parts: rows,
  body: (body: unknown, indent) =>
    (isObject(body) && !("$lines" in body) ? bodyFields : bodyField)(body as JsonObject, indent),
});

function value({ text, ...rest }: JsonObject, indent: string): string {
  if (!Array.isArray(text)) return inline({ text, ...rest }, indent);
  return `{"text": ${lines(text, indent)}${rest.cuts ? `, "cuts": ${JSON.stringify(rest.cuts)}` : ""}}`;
}

const take: Print<PackedTake> = fieldsWith({
  values: fieldsOf(() => value),
  socket: fieldsWith({ messages: rows }),
  frames: rows,
});

const turn: Print<PackedTurn> = fieldsWith({ setup, changes: open, messages: rows, takes: listOf(take) });
const file = fieldsWith({ setup, turns: listOf(turn) });

export function layOut(cassette: CassetteFile): string {
  return `${file(cassette, "")}\n`;
}
