import type { RecordedIn } from "../cassettes/schema.js";
import { lazy } from "../core/lazy.js";
import { matchesIn } from "../core/matches.js";
import type { Span } from "../core/pattern.js";
import { type Placeholder, placeholdersIn } from "../core/placeholder.js";
import { dayPattern } from "../surroundings/days.js";
import { escaped, FOLDER_KINDS, type FolderKind, NAME_END, WORD_START } from "../surroundings/folders.js";
import { runDetailPattern } from "./incidental.js";

/** A stretch of a recorded text in whose place a request may have another. */
export type Variable = { readonly text: string; readonly index: number } & (
  | { readonly type: "placeholder"; readonly placeholder: Placeholder }
  | { readonly type: "mask" }
  | { readonly type: "run detail" }
  | { readonly type: "folder"; readonly kinds: readonly FolderKind[] }
  /** Any date. Whether it is the day of recording is asked only where the request has another. */
  | { readonly type: "day" }
);

/** A recorded text, cut at its variables. It has one more literal than it has variables. */
export interface Template {
  readonly literals: readonly string[];
  readonly variables: readonly Variable[];
}

export interface Mask {
  spans(text: string): Span[];
}

/** A dated model name is another model, and not another day. */
export const UNMASKED_FIELDS = new Set<unknown>(["provider", "method", "model", "bytes", "action", "format"]);

/** Makes the templates of the cassettes that were recorded with the same folders. */
export class Templates {
  /** The same for two sets of templates only if they have the same folders. */
  readonly folders: string;
  /** The turns of a conversation hold the same texts. */
  private readonly known = new Map<string, Template>();
  private readonly kinds = new Map<string, FolderKind[]>();
  private readonly folderPattern = lazy(() => {
    const longestFirst = [...this.kinds.keys()].sort((one, other) => other.length - one.length);
    return new RegExp(`${WORD_START}(?:${longestFirst.map(escaped).join("|")})${NAME_END}`, "g");
  });

  constructor(
    recordedIn: RecordedIn,
    private readonly masks: readonly Mask[],
  ) {
    for (const kind of FOLDER_KINDS) {
      for (const name of new Set(recordedIn[kind]?.flatMap((path) => [path, path.replaceAll("\\", "\\\\")])))
        this.kinds.set(name, [...(this.kinds.get(name) ?? []), kind]);
    }
    this.folders = JSON.stringify([...this.kinds]);
  }

  /** `field` is the name of the field that holds the text. */
  of(text: string, field: unknown): Template {
    if (UNMASKED_FIELDS.has(field)) return cut(text, placeholderVariables(text));
    let template = this.known.get(text);
    if (!template) {
      template = cut(text, this.variablesIn(text));
      this.known.set(text, template);
    }
    return template;
  }

  private variablesIn(text: string): Variable[] {
    const masked = this.masks
      .flatMap((mask) => mask.spans(text))
      .map(([index, end]): Variable => ({ type: "mask", index, text: text.slice(index, end) }));
    const folders = Array.from(
      [...this.kinds.keys()].some((folder) => text.includes(folder))
        ? matchesIn(text, this.folderPattern())
        : [],
      ({ 0: name, index }): Variable => ({
        type: "folder",
        index,
        text: name,
        kinds: this.kinds.get(name) ?? [],
      }),
    );
    const found = (type: "day" | "run detail", pattern: RegExp): Variable[] =>
      Array.from(matchesIn(text, pattern), ({ 0: stretch, index }) => ({ type, index, text: stretch }));
    const days = /\d{4}/.test(text) ? found("day", dayPattern()) : [];
    return [
      ...masked,
      ...placeholderVariables(text),
      ...folders,
      ...days,
      ...found("run detail", runDetailPattern()),
    ];
  }
}

function placeholderVariables(text: string): Variable[] {
  return placeholdersIn(text).map((placeholder) => {
    return { type: "placeholder", index: placeholder.index, text: placeholder.text, placeholder };
  });
}

/** Of two variables that overlap, the first wins, and then the longer. */
function cut(text: string, found: Variable[]): Template {
  const literals: string[] = [];
  const variables: Variable[] = [];
  let position = 0;
  for (const variable of found.sort(
    (one, other) => one.index - other.index || other.text.length - one.text.length,
  )) {
    if (variable.index < position) continue;
    literals.push(text.slice(position, variable.index));
    variables.push(variable);
    position = variable.index + variable.text.length;
  }
  literals.push(text.slice(position));
  return { literals, variables };
}
