import { tryParse } from "./json.js";

/** How a text holds a value: inside JSON, inside JSON that is itself in JSON, or in a URL or a form. */
export const SPELLINGS = ["json", "json2", "url", "form"] as const;
export type Escaping = (typeof SPELLINGS)[number];

/** The bytes before and after a value that share its groups of base64, in hex. There are at most two of each. */
export type Margins = readonly [before: string, after: string];

/** With neither, the value stands as it is. */
export interface Spelled {
  readonly spelling?: Escaping | undefined;
  /** Set inside base64. */
  readonly margins?: Margins | undefined;
}

const escaped = (value: string): string => JSON.stringify(value).slice(1, -1);
const unescaped = (text: string): string => (tryParse(`"${text}"`) as string | undefined) ?? text;
const fromForm = (text: string): string => new URLSearchParams(`=${text}`).get("") ?? text;

const WAYS: Record<Escaping, readonly [write: (value: string) => string, read: (text: string) => string]> = {
  json: [escaped, unescaped],
  json2: [(value) => escaped(escaped(value)), (text) => unescaped(unescaped(text))],
  url: [
    (value) => encodeURIComponent(value.toWellFormed()),
    (text) => fromForm(text.replace(/[+&]/g, encodeURIComponent)),
  ],
  form: [
    (value) => String(new URLSearchParams({ "": value })).slice(1),
    (text) => fromForm(text.replaceAll("&", "%26")),
  ],
};

export function spell(value: string, { spelling, margins }: Spelled): string {
  const text = spelling ? WAYS[spelling][0](value) : value;
  if (!margins) return text;
  const [before, after] = margins.map((hex) => Buffer.from(hex, "hex")) as [Buffer, Buffer];
  return Buffer.concat([before, Buffer.from(text), after]).toString("base64");
}

/** The value that a text spells. `undefined` if it is base64 with other margins. */
export function unspell(text: string, { spelling, margins }: Spelled): string | undefined {
  let inner = text;
  if (margins) {
    const [before, after] = margins;
    const hex = Buffer.from(text.replace(/\\[rn]/g, ""), "base64").toString("hex");
    if (!hex.startsWith(before) || !hex.endsWith(after)) return undefined;
    inner = Buffer.from(hex.slice(before.length, hex.length - after.length), "hex").toString();
  }
  return spelling ? WAYS[spelling][1](inner) : inner;
}
