import { TapeError } from "../../support/errors.js";
import { isObject, tryParse } from "../../support/json.js";
import { parseJson } from "../../support/json-text.js";
import { LIMITS } from "../../support/limits.js";
import { describeSyntaxError } from "../../support/syntax-error.js";
import { validate } from "../../support/validate.js";
import type { Turn } from "../turn.js";
import { CASSETTE_VERSION, cassetteSchema } from "./file-schema.js";
import { layOut } from "./layout.js";
import { parseOldFormat } from "./old-formats.js";
import { packTurns, unpackTurns } from "./packed-turns.js";
import type { ParsedCassette, Remarks } from "./parsed.js";
import { isUsualFile } from "./usual-file.js";

/** Room for the deepest request, inside a turn and with its texts as lines. */
const FILE_LIMITS = { jsonDepth: LIMITS.jsonDepth + 8, jsonValues: LIMITS.cassetteValues };

const USUAL_START = `{\n\t"version": ${CASSETTE_VERSION},`;
/** A double may round it. */
const LONG_NUMBER = /\d{16}/;

/** Reads a file of any format. Throws a `TapeError` that names the field at fault. */
export function parseCassette(saved: string): ParsedCassette {
  const text = saved.startsWith("\uFEFF") ? saved.slice(1) : saved;
  const usual =
    text.startsWith(USUAL_START) &&
    !LONG_NUMBER.test(text) &&
    text.length < LIMITS.cassetteValues &&
    tryParse(text);
  if (isUsualFile(usual)) return { isOutdated: false, turns: unpackTurns(usual) };
  let data: unknown;
  try {
    data = parseJson(text, FILE_LIMITS).exact;
  } catch (error) {
    const hasConflict = /^<{7} /m.test(text);
    throw new TapeError(
      `not valid JSON: ${describeSyntaxError(error, text)}${hasConflict ? "; it holds a merge conflict" : ""}`,
    );
  }
  const version = isObject(data) ? data.version : undefined;
  if (typeof version === "number" && version > CASSETTE_VERSION) {
    throw new TapeError(
      `version: ${version} is newer than this tokentape reads (${CASSETTE_VERSION}); upgrade tokentape`,
    );
  }
  if (version !== CASSETTE_VERSION && !(isObject(data) && "turns" in data)) return parseOldFormat(data);
  const file = validate(cassetteSchema(), data, "");
  return { $schema: file.$schema, note: file.note, isOutdated: false, turns: unpackTurns(file) };
}

export function formatCassette(turns: readonly Turn[], { $schema, note }: Remarks = {}): string {
  // The schema puts the fields in one order, and a turn that could not be read again would spoil its whole file.
  return layOut(
    validate(cassetteSchema(), { $schema, version: CASSETTE_VERSION, note, ...packTurns(turns) }, ""),
  );
}
