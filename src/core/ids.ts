import { mapStrings } from "./json.js";

const ID_FIELD = /"(?:\w{0,60}_)?(?:id|[a-z][A-Za-z]{0,60}Id)"\s*:\s*"([^"\\]{2,200})"/g;

/** The values of the fields called `id`, `…_id` or `…Id` in a JSON text. */
export function idsIn(json: string): string[] {
  return Array.from(json.matchAll(ID_FIELD), ([, id]) => id as string);
}

/** Every string in a JSON value, any of which could name an id. */
export function stringsIn(value: unknown): Set<string> {
  const strings = new Set<string>();
  mapStrings(value, (text) => {
    strings.add(text);
    return text;
  });
  return strings;
}
