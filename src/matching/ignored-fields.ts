import { isDeepStrictEqual } from "node:util";
import { isObject } from "../support/json.js";
import type { Path } from "./ignore.js";
import type { SetAside } from "./normal-form.js";

/** A difference in a field that does not count. */
export interface IgnoredField {
  readonly entry: string;
  readonly isDefault: boolean;
  readonly path: Path;
  readonly recorded: unknown;
  readonly sent: unknown;
}

/** Whether it is the whole system prompt or all the tools, and not one field. */
export function isSetupPart({ path }: IgnoredField): boolean {
  return path.length === 1;
}

function* differencesIn(field: IgnoredField): Generator<IgnoredField> {
  const { path, recorded, sent } = field;
  if (isDeepStrictEqual(recorded, sent)) return;
  const areLists = Array.isArray(recorded) && Array.isArray(sent);
  if (isSetupPart(field) || !(areLists || (isObject(recorded) && isObject(sent)))) return yield field;
  const [one, other] = [recorded, sent] as [Record<string, unknown>, Record<string, unknown>];
  for (const name of Object.keys({ ...one, ...other })) {
    const inner = [...path, areLists ? Number(name) : name];
    yield* differencesIn({ ...field, path: inner, recorded: one[name], sent: other[name] });
  }
}

/** The places in which what two requests set aside differs. */
export function ignoredFields(recorded: readonly SetAside[], sent: readonly SetAside[]): IgnoredField[] {
  if (recorded.length + sent.length === 0) return [];
  const fields = new Map<string, IgnoredField>();
  for (const { value, ...place } of recorded)
    fields.set(place.path.join("\n"), { ...place, recorded: value, sent: undefined });
  for (const { value, ...place } of sent) {
    const name = place.path.join("\n");
    fields.set(name, { ...place, recorded: fields.get(name)?.recorded, sent: value });
  }
  return [...fields.values()].flatMap((field) => [...differencesIn(field)]);
}

function wordsIn(value: unknown): string[] {
  return (
    (JSON.stringify(value) ?? "").replace(/\\[nrt]/g, " ").match(/[\p{Script=Han}]|[\p{L}\p{N}_]+/gu) ?? []
  );
}

/** How many words of the ignored system prompt and tools only one of two requests has. */
export function setupDistance(ignored: readonly IgnoredField[]): number {
  const surplus = new Map<string, number>();
  for (const { recorded, sent } of ignored.filter(isSetupPart)) {
    for (const word of wordsIn(recorded)) surplus.set(word, (surplus.get(word) ?? 0) + 1);
    for (const word of wordsIn(sent)) surplus.set(word, (surplus.get(word) ?? 0) - 1);
  }
  return [...surplus.values()].reduce((sum, count) => sum + Math.abs(count), 0);
}
