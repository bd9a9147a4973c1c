/** The part of JSON Schema that the control API's own schemas use. */
export interface Schema {
  readonly type?: string;
  readonly description?: string;
  readonly const?: string;
  readonly enum?: readonly string[];
  readonly enumDescriptions?: readonly string[];
  readonly minimum?: number;
  readonly exclusiveMinimum?: number;
  readonly maximum?: number;
  readonly required?: readonly string[];
  readonly properties?: Record<string, Schema>;
  readonly items?: Schema;
  readonly oneOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
}

/** What has been typed, by the name of its field. */
export type Texts = Readonly<Record<string, string>>;

/** A bound past this is only that of the type. */
const LARGEST_BOUND = 1e9;

export function isNumeric({ type }: Schema): boolean {
  return type === "integer" || type === "number";
}

export function editable({ properties = {} }: Schema): [string, Schema][] {
  return Object.entries(properties).filter(([, field]) => field.const === undefined);
}

export function textsOf(values: object | null | undefined): Texts {
  const entries = Object.entries(values ?? {});
  return Object.fromEntries(
    entries.map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : String(value)]),
  );
}

/** Lines of `name: value`, as headers are written. */
function pairsIn(text: string): Record<string, string> | undefined {
  const pairs = text
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => /^([^\s:{]+):\s*(.*)$/.exec(line)?.slice(1));
  return pairs.includes(undefined) ? undefined : Object.fromEntries(pairs as string[][]);
}

function valueOfField(field: Schema, text: string): unknown {
  if (field.type === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    // Some fields take text or JSON. For the others, the server says which is wrong.
    return (field.type === "object" && pairsIn(text)) || text;
  }
}

/** An empty field is left to its default. */
export function valuesOf(schema: Schema, texts: Texts): Record<string, unknown> {
  const given = editable(schema).filter(([name]) => texts[name]);
  return Object.fromEntries(given.map(([name, field]) => [name, valueOfField(field, texts[name] ?? "")]));
}

/** What to type into a field. */
export function adviceFor(field: Schema): string {
  if (field.type === "object") return "Type one on each line, as in x-foo: bar";
  if (!isNumeric(field)) return field.type === "string" ? "" : "Type text, or a JSON object or array.";
  const { minimum = -Infinity, exclusiveMinimum, maximum = Infinity } = field;
  const range = [
    exclusiveMinimum === undefined
      ? minimum > -LARGEST_BOUND && `from ${minimum}`
      : `above ${exclusiveMinimum}`,
    maximum < LARGEST_BOUND && `to ${maximum}`,
  ];
  return `${["Type a", field.type === "integer" && "whole", "number", ...range].filter(Boolean).join(" ")}.`;
}
