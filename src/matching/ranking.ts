import { readTake } from "../cassettes/overview.js";
import type { Take } from "../cassettes/schema.js";
import type { Turn } from "../cassettes/turn.js";
import { isValueOf } from "../core/placeholder.js";
import { canonicalJson } from "../support/json.js";
import type { Binding } from "./binder.js";
import { isSetupPart, setupDistance } from "./ignored-fields.js";
import type { Agreement } from "./matcher.js";

/** A file that matches a request, and how well. */
export interface Fit extends Agreement {
  readonly file: Turn;
  /** What was loosened, in words. */
  readonly loosened: readonly string[];
  /** How many of those are loosened with no setting. */
  readonly byDefault: number;
}

/** A value that has its placeholder's check is the recorded one, so nothing was loosened. */
function looseningOf({ variable, value }: Binding): { name: string; isDefault: boolean }[] {
  if (variable.type === "mask") return [{ name: "mask", isDefault: false }];
  if (variable.type === "day" || variable.type === "run detail")
    return [{ name: variable.type, isDefault: true }];
  if (variable.type === "folder")
    return [{ name: `${variable.kinds[0]?.replace("Root", "")} folder`, isDefault: true }];
  if (variable.placeholder.kind === "unknown") return [{ name: "redacted text", isDefault: false }];
  return isValueOf(variable.placeholder, value) ? [] : [{ name: "credential", isDefault: true }];
}

export function fitOf(file: Turn, agreement: Agreement): Fit {
  const { bindings, ignored, isReordered, hasRenamedCalls, sent } = agreement;
  const byName = new Map<string, boolean>();
  for (const binding of bindings)
    for (const { name, isDefault } of looseningOf(binding)) byName.set(name, isDefault);
  for (const { entry, isDefault } of ignored) byName.set(entry, isDefault);
  if (isReordered) byName.set("order of tool results", true);
  if (hasRenamedCalls) byName.set("ids of tool calls", true);
  let byDefault = 0;
  for (const isDefault of byName.values()) if (isDefault) byDefault++;
  return {
    bindings,
    ignored,
    isReordered,
    hasRenamedCalls,
    sent,
    file,
    loosened: [...byName.keys()],
    byDefault,
  };
}

interface Asker {
  readonly folder: string;
  readonly key: () => string;
}

const checkDigits = ({ bindings }: Fit): number =>
  bindings.reduce(
    (sum, { variable, value }) =>
      sum +
      (variable.type === "placeholder" && isValueOf(variable.placeholder, value)
        ? variable.placeholder.check.length
        : 0),
    0,
  );

function isExact({ file, loosened, bindings }: Fit, { key }: Asker): boolean {
  return loosened.length + bindings.length === 0 && file.key() === key() && !file.isMisnamed();
}

/** In order of weight. Less is better. */
const CRITERIA: readonly ((fit: Fit, asker: Asker) => number | boolean)[] = [
  ({ file }) => !file.facts.isWhole,
  ({ file }, { folder }) => folder === "" || file.folder !== folder,
  (fit, asker) => !isExact(fit, asker),
  ({ ignored }) => setupDistance(ignored),
  ({ byDefault }) => byDefault,
  ({ loosened, byDefault }) => loosened.length > byDefault,
  (fit) => -checkDigits(fit),
  // The top of the folder is everyone's, and a subfolder may be one test's.
  ({ file }) => file.folder !== "" && !file.isLenient,
];

function byAddress(one: Turn, other: Turn): number {
  return one.cassette === other.cassette ? one.number - other.number : one.cassette < other.cassette ? -1 : 1;
}

/** The fits that none outranks, by path. */
export function bestOf(fits: readonly Fit[], asker: Asker): Fit[] {
  let best = [...fits];
  for (const criterion of CRITERIA) {
    if (best.length < 2) break;
    const scores = best.map((fit) => Number(criterion(fit, asker)));
    const least = scores.reduce((one, other) => Math.min(one, other));
    best = best.filter((_fit, index) => scores[index] === least);
  }
  return best.sort((one, other) => byAddress(one.file, other.file));
}

/** The files with a take still to play, in the order in which those takes were recorded. */
export function inPlayingOrder(files: readonly Turn[], played: (path: string) => number): Turn[] {
  const timeOf = (file: Turn): number => file.facts.times[played(file.path)] as number;
  return files
    .filter((file) => played(file.path) < file.facts.times.length)
    .sort((one, other) => timeOf(one) - timeOf(other) || byAddress(one, other));
}

/** What a client would make of a take. Ids and times differ in every recording. */
function gistOf({ operation }: Turn, take: Take): unknown {
  const { choices, error } = readTake(operation, take).answer;
  if (choices.length === 0)
    return (
      error ?? [take.frames.map(([, content]) => content), take.socket?.messages.map(([, ...rest]) => rest)]
    );
  return choices.map(({ parts }) => parts.map((part) => ({ ...part, id: undefined })));
}

/**
 * Whether files in different folders, or with different setups that are ignored, answer differently.
 * Among lenient ones the first by path won, so only a status counts.
 */
export function answersDisagree(fits: readonly Fit[]): boolean {
  if (fits.length < 2) return false;
  const originOf = ({ file, ignored }: Fit): string =>
    canonicalJson([file.folder, ignored.filter(isSetupPart).map(({ recorded }) => recorded)]);
  const firsts = [...new Map(fits.toReversed().map((fit) => [originOf(fit), fit.file])).values()];
  if (firsts.length < 2) return false;
  const isLenient = firsts.some((file) => file.isLenient);
  const answerOf = (file: Turn): string => {
    const takes = file.playedTakes();
    return canonicalJson(
      isLenient ? takes[0]?.status : takes.map((take) => [take.status, gistOf(file, take)]),
    );
  };
  const first = answerOf(firsts.pop() as Turn);
  return firsts.some((file) => answerOf(file) !== first);
}
