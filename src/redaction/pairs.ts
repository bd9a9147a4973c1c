// Headers and variables are also given as lists of { name, value }, where a value's own field says nothing of it.
import { tryParse } from "../support/json.js";
import { labelOf } from "./names.js";
import { standInOfNumber } from "./numbers.js";
import type { Redactor } from "./redactor.js";

const NAME = String.raw`"(?:name|key)"\s*:\s*"([^"\\]{1,80})"`;
const VALUE = String.raw`"value"\s*:\s*("(?:[^"\\]|\\.){0,8192}"|-?\d[\d.eE+-]{0,100})`;
const PAIR = new RegExp(String.raw`${NAME}\s*,\s*${VALUE}|${VALUE}\s*,\s*${NAME}`, "g");

function redacted(json: string, name: string, redactor: Redactor): string {
  const text = tryParse(json);
  if (typeof text !== "string") return standInOfNumber(json, name, redactor) ?? json;
  const edited = redactor.text(text, name);
  return edited === text ? json : JSON.stringify(edited);
}

export function redactPairs(text: string, redactor: Redactor): string {
  return text.replace(PAIR, (pair, nameBefore, valueAfter, valueBefore, nameAfter) => {
    const [name, value] = nameBefore ? [nameBefore, valueAfter] : [nameAfter, valueBefore];
    if (!labelOf(name)) return pair;
    const start = nameBefore ? pair.length - value.length : pair.indexOf(value, '"value"'.length);
    return pair.slice(0, start) + redacted(value, name, redactor) + pair.slice(start + value.length);
  });
}
