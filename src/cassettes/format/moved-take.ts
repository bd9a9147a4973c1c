import type { PackedTake } from "./file-schema.js";
import { listedSeries, numbersIn } from "./series.js";
import { holeFor, textOfValue, type Value } from "./templates.js";

/** Puts other folders into the texts of an answer. */
export interface Move {
  /** The recorded ones, each starting with a slash. */
  readonly folders: readonly string[];
  /** A frame with one of these in it must be read to tell what may change. */
  readonly marks: readonly string[];
  /** Edits the pieces of one text. */
  edit(pieces: readonly { text: string }[]): void;
}

/** Whether a text has a folder, or the start of one, at a place where `isEdge` says that a piece begins or ends. */
function meetsEdge(text: string, folder: string, isEdge: (start: number, end: number) => boolean): boolean {
  for (let start = text.indexOf("/"); start !== -1; start = text.indexOf("/", start + 1)) {
    let end = start + 1;
    while (end - start < folder.length && text[end] === folder[end - start]) end++;
    if (isEdge(start, end)) return true;
  }
  return false;
}

/** Numbers that do not count up may say which of several texts each piece belongs to. */
function mayInterleave(value: Value): boolean {
  return (
    "numbers" in value &&
    numbersIn(value.numbers).some((number, at, all) => at > 0 && number <= (all[at - 1] as number))
  );
}

/**
 * A take with other folders in its whole texts, which costs far less than to find them across its frames.
 * `undefined` unless each mention surely lies inside one of those texts.
 */
export function movedTake(take: PackedTake, { folders, marks, edit }: Move): PackedTake | undefined {
  const values = Object.entries<Value>(take.values ?? {});
  const rows = take.frames.map(([, content]) => content);
  if (take.socket || take.framing || take.saidWith || values.some(([, value]) => mayInterleave(value)))
    return undefined;
  if (!rows.every((row) => typeof row === "string")) return undefined;
  const rest = [
    ...rows,
    ...values.map(([, value]) => ("raw" in value ? value.raw : "")),
    JSON.stringify(take.headers),
  ].join("\n");
  const isInRest = (folder: string): boolean =>
    meetsEdge(
      rest,
      folder,
      (start, end) => end - start === folder.length || '"{\n'.includes(rest.charAt(end)),
    );
  if (rest.includes("\\/") || marks.some((mark) => rest.includes(mark)) || folders.some(isInRest))
    return undefined;

  const edited: Record<string, Value> = { ...take.values };
  for (const [name, value] of values) {
    const text = "text" in value ? textOfValue(value) : "";
    if (!("text" in value) || !text.includes("/")) continue;
    const isCut = (folder: string): boolean =>
      meetsEdge(text, folder, (start, end) => start < 2 || end > text.length - 2);
    if (rest.split(holeFor(name)).length > 2 || folders.some(isCut)) return undefined;
    let end = 0;
    const pieces = numbersIn(value.cuts || "0").map((length, index, cuts) => {
      const start = end;
      end = index === cuts.length - 1 ? text.length : end + length;
      return { text: text.slice(start, end) };
    });
    edit(pieces);
    const texts = pieces.map((piece) => piece.text);
    edited[name] = { text: texts.join(""), cuts: listedSeries(texts.map(({ length }) => length)) };
  }
  return { ...take, values: edited as PackedTake["values"] };
}
