import { isObject } from "../core/json.js";
import { printable } from "../core/printable.js";
import type { Wording } from "./sweep.js";

/** JSON, as a person would write it in JavaScript. */
function literal(value: unknown): string {
  if (!isObject(value)) return printable(JSON.stringify(value));
  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .map(([name, field]) => `${/^[a-z]\w*$/i.test(name) ? name : literal(name)}: ${literal(field)}`);
  return `{ ${fields.join(", ")} }`;
}

const hasFields = (value: object): boolean => Object.keys(value).length > 0;

/** How `tape.sweep()` speaks. */
export const LIBRARY: Wording = {
  noRequest: "Point the client at the scope that the function is given, as in scope.baseURL(provider).",
  noResult: "Return what the code made of the answer.",
  unsteady: "Return only what should be the same each time, or give `compare`.",
  reproduce({ fault, aim }, settings) {
    const configure = hasFields(settings) ? `.configure(${literal(settings)})` : "";
    return `tape${configure}.fail(${literal(fault)}${hasFields(aim) ? `, ${literal(aim)}` : ""})`;
  },
};
