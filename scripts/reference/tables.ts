/** The part of JSON Schema that our schemas use. */
export interface Schema {
  readonly $ref?: string;
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly not?: object;
  readonly required?: readonly string[];
  readonly properties?: Record<string, Schema>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
}

const MOST_CHOICES_LISTED = 12;
const TYPE_WORDS: Record<string, string> = {
  array: "list",
  object: "map",
  string: "text",
  boolean: "`true`, `false`",
  null: "`null`",
};

export const code = (text: unknown): string => `\`${text}\``;

/** Outside code, Markdown would take some of a description's characters for its own. */
export function plainText(text: string): string {
  return text.replace(/`[^`]*`|[*<_]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}

/** A description's meaning, and the default that it ends with. */
export function splitDefault(description: string): [meaning: string, fallback: string] {
  const [meaning = "", fallback = ""] = plainText(description).split(/\s*Default: /);
  return [meaning, fallback.replace(/\.$/, "")];
}

/** A column in which no row has anything is left out. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const columns = [...head.keys()].filter((column) => rows.some((row) => row[column]));
  const line = (cells: readonly string[]): string =>
    `| ${columns.map((column) => cells[column]?.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(columns.length)}`, ...rows.map(line)].join("\n");
}

export function branchesOf(schema: Schema): Schema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(branchesOf) ?? (schema.not ? [] : [schema]);
}

/** The schema of an array's items, or of a map's values. */
function innerOf({ items, additionalProperties: values }: Schema): Schema | undefined {
  return items ?? (typeof values === "object" ? values : undefined);
}

function typeOf(schema: Schema): string {
  const words = branchesOf(schema).flatMap((branch) => {
    const {
      type = "any JSON",
      enum: choices = "const" in branch ? [branch.const] : undefined,
      properties,
    } = branch;
    if (choices) return choices.length > MOST_CHOICES_LISTED ? "a name" : choices.map(code);
    if (properties)
      return Object.keys(properties).length > 2
        ? "object"
        : code(`{ ${Object.keys(properties).join(", ")} }`);
    return [type].flat().map((one) => TYPE_WORDS[one] ?? one);
  });
  return words.includes("any JSON") ? "any JSON" : [...new Set(words)].join(", ");
}

/** The objects with fields of their own that a value can be or hold. */
export function objectsIn(schema: Schema): Schema[] {
  return branchesOf(schema).flatMap((branch) => {
    const inner = innerOf(branch);
    return branch.properties ? [branch] : inner ? objectsIn(inner) : [];
  });
}

/** A row for each field, but for one that only says which kind of object this is. */
export function fieldTable({ properties = {}, required = [] }: Schema): string {
  const fields = Object.entries(properties).filter(([name, field]) => name !== "type" || !("const" in field));
  const rows = fields.map(([name, field]) => {
    const [meaning, fallback] = splitDefault(field.description ?? "");
    return [code(name), typeOf(field), meaning, required.includes(name) ? "required" : fallback];
  });
  return rows.length > 0 ? table(["Field", "Takes", "Meaning", "Default"], rows) : "";
}

/** A section for each object below `schema`, under the path at which it first comes. `seen` holds those already shown. */
export function* sectionsBelow(schema: Schema, path: string, seen: Set<string>): Generator<string> {
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    const place = path ? `${path}.${name}` : name;
    for (const object of objectsIn(field)) {
      const kind = object.properties?.type;
      const names = Object.keys(object.properties ?? {});
      const key = `${kind?.const} ${names}`;
      if (seen.has(key)) continue;
      seen.add(key);
      const suffix = kind?.const
        ? ` of type ${code(kind.const)}`
        : objectsIn(field).length > 1 && names.length < 3
          ? ` as ${typeOf(object)}`
          : "";
      yield `### ${code(place)}${suffix}`;
      if (kind?.const && kind.description) yield plainText(kind.description);
      yield fieldTable(object);
      yield* sectionsBelow(object, place, seen);
    }
  }
}
