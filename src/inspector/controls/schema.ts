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

/** Lines of `name: value`, as headers are written. A name may come more than once. */
function pairsIn(text: string): Record<string, string | string[]> | undefined {
  const values = new Map<string, string | string[]>();
  for (const line of text.trim().split(/\s*\n\s*/)) {
    const [, name, value = ""] = /^([^\s:{]+):\s*(.*)$/.exec(line) ?? [];
    if (!name) return undefined;
    const earlier = values.get(name.toLowerCase());
    values.set(name.toLowerCase(), earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(values);
}

function takesText({ type, anyOf = [] }: Schema): boolean {
  return type === "string" || anyOf.some(takesText);
}

function valueOfField(field: Schema, text: string): unknown {
  // Parsing would round a long number, and change the spacing.
  if (takesText(field)) return text;
  try {
    return JSON.parse(text);
  } catch {
    // The server says what is wrong with it.
    return (field.type === "object" && pairsIn(text)) || text;
  }
}

/** An empty field is left to its default. */
export function valuesOf(schema: Schema, texts: Texts): Record<string, unknown> {
  const given = editable(schema).filter(([name]) => texts[name]);
  return Object.fromEntries(given.map(([name, field]) => [name, valueOfField(field, texts[name] ?? "")]));
}

/** What to type into a field, in place of `text`. */
export function adviceFor(field: Schema, text: string): string {
  if (field.type === "object") return "Type one on each line, as in x-foo: bar";
  if (!isNumeric(field)) return "";
  const { minimum = -Number.MAX_VALUE, exclusiveMinimum, maximum = Number.MAX_VALUE } = field;
  // A bound that is only the type's is worth a word only to one who has passed it.
  const isWorthSaying = (bound: number, isPassed: boolean): boolean =>
    isPassed || Math.abs(bound) < Number.MAX_SAFE_INTEGER;
  const range = [
    exclusiveMinimum === undefined
      ? isWorthSaying(minimum, Number(text) < minimum) && `from ${minimum}`
      : `above ${exclusiveMinimum}`,
    isWorthSaying(maximum, Number(text) > maximum) && `to ${maximum}`,
  ];
  const kind = field.type === "integer" ? "whole number" : "number";
  const spelling = /^\s*-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?\s*$/i.test(text) ? "" : ", in plain digits";
  return `${["Type a", kind, ...range].filter(Boolean).join(" ")}${spelling}.`;
}
