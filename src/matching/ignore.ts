import { isObject } from "../support/json.js";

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

/** How far a path has got along one entry. */
interface Progress {
  readonly entry: string;
  readonly steps: readonly string[];
}

/** Where each entry may be after one more step of a path. */
function advance(all: readonly Progress[], step: string | number): Progress[] {
  const next: Progress[] = [];
  const name = String(step);
  for (const progress of all) {
    let { entry, steps } = progress;
    if (steps[0] === "**") next.push(progress);
    while (steps[0] === "**") steps = steps.slice(1);
    // A field's own name can have dots in it, as a query parameter's often has.
    const count = steps[0] === "*" || steps[0] === name ? 1 : name.includes(".") ? name.split(".").length : 0;
    if (count === 1 || (count > 1 && steps.slice(0, count).join(".") === name))
      next.push({ entry, steps: steps.slice(count) });
  }
  return next;
}

const hasArrived = ({ steps }: Progress): boolean => steps.every((step) => step === "**");

type OnStripped = (entry: string, path: Path, value: unknown) => void;

function strip(value: unknown, progress: readonly Progress[], path: Path, onStripped: OnStripped): unknown {
  if (typeof value !== "object" || value === null) return value;
  const isList = Array.isArray(value);
  let copy: Record<string, unknown> | undefined;
  for (const name in value) {
    const step = isList ? Number(name) : name;
    const next = advance(progress, step);
    if (next.length === 0) continue;
    const field = (value as Record<string, unknown>)[name];
    const arrived = next.find(hasArrived);
    if (arrived) onStripped(arrived.entry, [...path, step], field);
    const kept = arrived ? undefined : strip(field, next, [...path, step], onStripped);
    // A request with no `metadata` matches one whose `metadata` holds only ignored fields.
    const isLeftOut = !isList && path.length > 0 && isObject(kept) && Object.keys(kept).length === 0;
    if (kept === field && !isLeftOut) continue;
    copy ??= (isList ? [...value] : { ...value }) as Record<string, unknown>;
    if (arrived || isLeftOut) delete copy[name];
    else copy[name] = kept;
  }
  // An ignored item keeps its place, unless none follows it.
  return Array.isArray(copy)
    ? Array.from(copy.slice(0, copy.findLastIndex((item) => item !== undefined) + 1))
    : (copy ?? value);
}

/** Some paths into a request, such as those of the fields that never count. */
export class IgnoredPaths {
  private readonly start: readonly Progress[];

  constructor(readonly entries: readonly string[]) {
    this.start = entries.map((entry) => ({ entry, steps: stepsOf(entry) }));
  }

  /** The entry that names this field, or one that holds it. */
  covering(path: Path): string | undefined {
    let progress = this.start;
    for (const step of path) {
      if (progress.length === 0) break;
      progress = advance(progress, step);
      const arrived = progress.find(hasArrived);
      if (arrived) return arrived.entry;
    }
    return undefined;
  }

  /** A request without these fields. It shares all else with the original. */
  strip<Request>(request: Request, onStripped: OnStripped = () => {}): Request {
    return this.start.length > 0 ? (strip(request, this.start, [], onStripped) as Request) : request;
  }
}
