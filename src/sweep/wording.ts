import type { ScopeSettings } from "../scopes/settings.js";
import { literal, PYTHON, type Syntax, TYPESCRIPT } from "../support/literal.js";
import { printable } from "../support/printable.js";
import type { Trial } from "./trials.js";

/** What a sweep says differently to a library's user, and to the command's. */
export interface Wording {
  readonly noRequest: string;
  readonly stray: string;
  readonly noResult: string;
  readonly unsteady: string;
  /** `settings` are those that the run needed beyond the caller's. */
  reproduce(trial: Trial, settings: ScopeSettings): string;
}

const hasFields = (value: object): boolean => Object.keys(value).length > 0;

function inCode(syntax: Syntax, joiner: string, baseUrl: string): Wording {
  const code = (value: unknown): string => printable(literal(value, { ...syntax, width: Infinity }));
  return {
    noRequest: `Point the client at the scope that the function is given, as in scope.${baseUrl}(provider).`,
    stray: `If the code uses a pool of threads, a queue or a cache that runs share, make a client in each run from scope.${baseUrl}(provider), or set concurrency to 1.`,
    noResult: "Return what the code made of the answer.",
    unsteady: "Return only what should be the same each time, or give `compare`.",
    reproduce({ fault, aim }, settings) {
      const configure = hasFields(settings) ? `.configure(${code(settings)})${joiner}` : "";
      return `tape${configure}.fail(${code(fault)}${hasFields(aim) ? `, ${code(aim)}` : ""})`;
    },
  };
}

export const IN_CODE = {
  javascript: inCode(TYPESCRIPT, "", "baseURL"),
  python: inCode(PYTHON, "; tape", "base_url"),
};
