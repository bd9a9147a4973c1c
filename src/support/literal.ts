import { isObject } from "./json.js";

/** How a language spells JSON. Both read JSON's strings and numbers as they are. */
export interface Syntax {
  /** A longer line is broken. */
  readonly width: number;
  readonly indent: string;
  /** Inside the braces of an object on one line. */
  readonly padding: string;
  key(name: string): string;
  constant(value: boolean | null): string;
}

export const TYPESCRIPT: Syntax = {
  width: 96,
  indent: "  ",
  padding: " ",
  key(name) {
    // Written plainly, or in quotes, this one would set the prototype.
    if (name === "__proto__") return '["__proto__"]';
    return /^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name);
  },
  constant: String,
};

export const PYTHON: Syntax = {
  width: 96,
  indent: "    ",
  padding: "",
  key: (name) => JSON.stringify(name),
  constant: (value) => (value === null ? "None" : value ? "True" : "False"),
};

/** A JSON value as source code: on one line where it fits. */
export function literal(value: unknown, syntax: Syntax, margin = ""): string {
  if (value === null || typeof value === "boolean") return syntax.constant(value);
  if (typeof value !== "object") return JSON.stringify(value);
  const inner = margin + syntax.indent;
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => (isObject(value) ? `${syntax.key(name)}: ` : "") + literal(item, syntax, inner));
  const [open, close, padding] = isObject(value)
    ? ["{", "}", items.length ? syntax.padding : ""]
    : ["[", "]", ""];
  const line = `${open}${padding}${items.join(", ")}${padding}${close}`;
  if (margin.length + line.length <= syntax.width && !line.includes("\n")) return line;
  return `${open}\n${items.map((item) => `${inner}${item},\n`).join("")}${margin}${close}`;
}
