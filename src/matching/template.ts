import type { RecordedIn } from "../cassettes/schema.js";
import { holdsPlaceholder, type Placeholder, placeholdersIn } from "../core/placeholder.js";
import { MODEL_FIELD } from "../protocols/field-names.js";
import { lazy } from "../support/lazy.js";
import { matchesIn } from "../support/matches.js";
import type { Span } from "../support/pattern.js";
import {
  FOLDER_KINDS,
  type FolderKind,
  folderKey,
  folderPattern,
  mayMention,
  unescapedPath,
} from "../surroundings/folders.js";
import { type AgentDetail, agentDetails, todayPattern } from "../surroundings/patterns.js";

/** A stretch of a recorded text in whose place a request may have another. A folder's `text` is its usual spelling. */
export type Variable = { readonly text: string; readonly index: number; readonly length?: number } & (
  | { readonly type: "placeholder"; readonly placeholder: Placeholder }
  | { readonly type: "mask" }
  | { readonly type: "run detail"; readonly detail: AgentDetail }
  | { readonly type: "folder"; readonly kinds: readonly FolderKind[] }
  /** A date that is called today's. Whether it is the day of recording is asked only where the request has another. */
  | { readonly type: "day" }
);

/** A recorded text, cut at its variables. It has one more literal than it has variables. */
export interface Template {
  readonly literals: readonly string[];
  readonly variables: readonly Variable[];
}

/** The folders that a request has bound so far. Equal ones have the same `name`. */
export interface Moves {
  readonly folders: ReadonlyMap<string, string>;
  readonly name: string;
}

export interface Mask {
  spans(text: string): Span[];
}

/** A dated model name is another model, and not another day. */
export const UNMASKED_FIELDS = new Set<unknown>([
  "provider",
  "method",
  MODEL_FIELD,
  "bytes",
  "action",
  "format",
]);

/** Makes the templates of the cassettes that were recorded with the same folders. */
export class Templates {
  /** The turns of a conversation hold the same texts. */
  private readonly known = new Map<string, Template>();
  private readonly moved = new Map<string, { readonly sent: string; readonly moves: string }>();
  /** By their keys. */
  private readonly folders = new Map<string, { text: string; kinds: FolderKind[] }>();
  private readonly folderPattern = lazy(() => folderPattern(this.folders.keys()));

  constructor(
    recordedIn: RecordedIn,
    private readonly masks: readonly Mask[],
  ) {
    for (const kind of FOLDER_KINDS) {
      for (const path of recordedIn[kind] ?? []) {
        const { text = unescapedPath(path), kinds = [] } = this.folders.get(folderKey(path)) ?? {};
        this.folders.set(folderKey(path), { text, kinds: [...kinds, kind] });
      }
    }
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

  /**
   * Whether `sent` is `recorded` with just these folders changed. That is how most texts differ in another folder,
   * and it needs no template. `moves` has the client's folder for each recorded one that is bound.
   */
  isMoved(recorded: string, sent: string, moves: Moves): boolean {
    const known = this.moved.get(recorded);
    if (known?.sent === sent && known.moves === moves.name) return true;
    const isSame =
      recorded.replace(this.folderPattern(), (found) => moves.folders.get(found) ?? found) === sent;
    if (isSame) this.moved.set(recorded, { sent, moves: moves.name });
    return isSame;
  }

  private variablesIn(text: string): Variable[] {
    const masked = this.masks
      .flatMap((mask) => mask.spans(text))
      .map(([index, end]): Variable => ({ type: "mask", index, text: text.slice(index, end) }));
    const hasFolders = [...this.folders.keys()].some((folder) => mayMention(text, folder));
    const folders = (hasFolders ? matchesIn(text, this.folderPattern()) : []).flatMap(
      ({ 0: found, index }): Variable[] => {
        const folder = this.folders.get(folderKey(found));
        return folder ? [{ type: "folder", index, length: found.length, ...folder }] : [];
      },
    );
    const days = (/\d{4}/.test(text) ? matchesIn(text, todayPattern()) : []).map(
      ({ 0: day, index }): Variable => ({ type: "day", index, text: day }),
    );
    const details = agentDetails()
      .filter(({ mark }) => text.includes(mark))
      .flatMap((detail) =>
        matchesIn(text, detail.pattern).map(
          ({ 0: found, index }): Variable => ({ type: "run detail", index, text: found, detail }),
        ),
      );
    // A detail that is compared must not hide the secrets in it.
    const whole = details.filter(
      (one) => !(one.type === "run detail" && one.detail.agrees && holdsPlaceholder(one.text)),
    );
    return [...masked, ...placeholderVariables(text), ...folders, ...days, ...whole];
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
    (one, other) =>
      one.index - other.index || (other.length ?? other.text.length) - (one.length ?? one.text.length),
  )) {
    if (variable.index < position) continue;
    literals.push(text.slice(position, variable.index));
    variables.push(variable);
    position = variable.index + (variable.length ?? variable.text.length);
  }
  literals.push(text.slice(position));
  return { literals, variables };
}
