import { isObject } from "../core/json.js";
import { printable } from "../core/printable.js";
import type { ScopeSettings } from "../scopes/settings.js";
import type { Trial } from "./trials.js";

/** What a sweep says differently to a library's user, and to the command's. */
export interface Wording {
  readonly noRequest: string;
  readonly noResult: string;
  readonly unsteady: string;
  /** `settings` are those that the run needed beyond the caller's. */
  reproduce(trial: Trial, settings: ScopeSettings): string;
}

const hasFields = (value: object): boolean => Object.keys(value).length > 0;
const givenIn = (value: object): [string, unknown][] =>
  Object.entries(value).filter(([, field]) => field !== undefined);

function javascript(value: unknown): string {
  if (!isObject(value)) return printable(JSON.stringify(value));
  const fields = givenIn(value).map(
    ([name, field]) => `${/^[a-z]\w*$/i.test(name) ? name : javascript(name)}: ${javascript(field)}`,
  );
  return `{ ${fields.join(", ")} }`;
}

function python(value: unknown): string {
  if (isObject(value))
    return `{${givenIn(value)
      .map(([name, field]) => `${python(name)}: ${python(field)}`)
      .join(", ")}}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : printable(JSON.stringify(value));
}

function inCode(literal: (value: unknown) => string, joiner: string, baseUrl: string): Wording {
  return {
    noRequest: `Point the client at the scope that the function is given, as in scope.${baseUrl}(provider).`,
    noResult: "Return what the code made of the answer.",
    unsteady: "Return only what should be the same each time, or give `compare`.",
    reproduce({ fault, aim }, settings) {
      const configure = hasFields(settings) ? `.configure(${literal(settings)})${joiner}` : "";
      return `tape${configure}.fail(${literal(fault)}${hasFields(aim) ? `, ${literal(aim)}` : ""})`;
    },
  };
}

export const IN_CODE = {
  javascript: inCode(javascript, "", "baseURL"),
  python: inCode(python, "; tape", "base_url"),
};
