export type Path = readonly (string | number)[];

/** The steps of an `ignore` entry, from the request down. */
function stepsOf(entry: string): string[] {
  const steps = entry.replace(/\[(\d+|\*)?\]/g, (_all, index = "*") => `.${index}`).split(".");
  if (entry.startsWith("[")) steps.shift();
  return steps.length > 1 && (steps[0] === "query" || steps[0] === "body") ? steps : ["body", ...steps];
}

/** Why an `ignore` entry can never apply, if it cannot. */
export function faultOfIgnore(entry: string): string | undefined {
  const [place, ...steps] = stepsOf(entry);
  if (/^(?:\$[.[]|\/|request\.(?:body|query)\b)/.test(entry))
    return "must start at a field of the body, as messages.*.name does";
  if (/^headers\./.test(entry)) return "names a header, and headers count only if match.headers names them";
  if (steps.includes("")) return "has an empty step; ** stands for any number of steps";
  if (steps.some((step) => /\*/.test(step) && !/^\*\*?$/.test(step)))
    return "can have * and ** only as whole steps";
  if (steps.some((step) => /\[(?:-\d|\?|\d*:|["'])/.test(step)))
    return "can have only a number or * in brackets";
  if (steps.every((step) => step === "**") && place === "body") return "must name a field";
  if (place === "query" && steps.slice(1).length > 0 && steps[0] === "*")
    return "goes below a query parameter, which has no fields";
  return undefined;
}

/** Whether `steps` match the start of `path`. `isEnough` says if it will do that the path ends first. */
function follows(steps: readonly string[], path: Path, isEnough: boolean, step = 0, at = 0): boolean {
  if (step === steps.length) return true;
  if (steps[step] === "**") {
    for (let next = at; next <= path.length; next++)
      if (follows(steps, path, isEnough, step + 1, next)) return true;
    return false;
  }
  if (at === path.length) return isEnough;
  if (steps[step] === "*" || steps[step] === String(path[at]))
    return follows(steps, path, isEnough, step + 1, at + 1);
  // A field's own name can have dots in it, as a query parameter's often has.
  const parts = String(path[at]).split(".");
  const isSpelled = parts.length > 1 && parts.every((part, index) => steps[step + index] === part);
  return isSpelled && follows(steps, path, isEnough, step + parts.length, at + 1);
}

/** The fields that never count. */
export class IgnoredPaths {
  private readonly paths: readonly (readonly string[])[];

  constructor(readonly entries: readonly string[]) {
    this.paths = entries.map(stepsOf);
  }

  /** The entry that names this field, or one that holds it. */
  covering(path: Path): string | undefined {
    return this.entries.find((_entry, index) => follows(this.paths[index] as string[], path, false));
  }

  /** Whether an entry may name something inside this field. */
  leadsInto(path: Path): boolean {
    return this.paths.some((steps) => follows(steps, path, true));
  }

  /** Whether an entry may name a whole item of the list in this field. */
  coversItemOf(path: Path): boolean {
    const indexes = ["0", ...this.paths.flat().filter((step) => /^\d+$/.test(step))];
    return this.paths.length > 0 && indexes.some((index) => this.covering([...path, index]));
  }
}
