import { messageOf, TapeError } from "../core/errors.js";
import { readFileWithin } from "../core/files.js";
import { isObject } from "../core/json.js";
import { decodeText, parseJson } from "../core/json-text.js";
import { LIMITS } from "../core/limits.js";
import { validate } from "../core/validate.js";
import { CASSETTE_VERSION, type Cassette, cassetteSchema } from "./schema.js";

/** Room for the deepest request, and for three values to each frame of the longest takes. */
const FILE_LIMITS = { jsonDepth: LIMITS.jsonDepth + 4, jsonValues: LIMITS.jsonValues * 20 };

const subject = (label: string): string => label && `${label}: `;

/** Throws a `TapeError` that names `label`, unless it is empty, and the field at fault. */
export function parseCassette(text: string, label: string): Cassette {
  let data: unknown;
  try {
    data = parseJson(text, FILE_LIMITS).exact;
  } catch (error) {
    throw new TapeError(`${subject(label)}not valid JSON: ${describeSyntaxError(error, text)}`);
  }
  if (isObject(data) && typeof data.version === "number" && data.version > CASSETTE_VERSION) {
    throw new TapeError(
      `${subject(label)}version: ${data.version} is newer than this tokentape reads (${CASSETTE_VERSION}); upgrade tokentape`,
    );
  }
  return validate(cassetteSchema, data, label);
}

/** The engine's message can quote the text, which may hold part of a secret. */
export function describeSyntaxError(error: unknown, text: string): string {
  return messageOf(error)
    .replace(/, (?:\.\.\.)?".*$/s, "")
    .replace(/(?: in JSON)? at position (\d+).*$/, (_all, offset: string) => {
      return ` on line ${text.slice(0, Number(offset)).split("\n").length}`;
    });
}

export function readCassette(path: string, label = path): Cassette {
  let bytes: Buffer;
  try {
    bytes = readFileWithin(path, LIMITS.cassetteBytes);
  } catch (error) {
    throw new TapeError(`${subject(label)}cannot be read: ${messageOf(error)}`, { cause: error });
  }
  return parseCassette(decodeText(bytes), label);
}

/** Indented JSON, but with one frame a line, so that an answer can be read in a diff. */
export function formatCassette({ takes, ...head }: Cassette): string {
  const withLastField = (fields: object, indent: string, name: string, items: string[]): string => {
    const opening = JSON.stringify(fields, null, 2).slice(0, -2).replaceAll("\n", `\n${indent}`);
    const list = items.map((item) => `\n${indent}    ${item}`).join(",");
    return `${opening},\n${indent}  "${name}": [${list}\n${indent}  ]\n${indent}}`;
  };
  const formattedTakes = takes.map(({ frames, ...fields }) => {
    const lines = frames.map(([at, content]) => `[${at}, ${JSON.stringify(content)}]`);
    return withLastField(fields, "    ", "frames", lines);
  });
  return `${withLastField(head, "", "takes", formattedTakes)}\n`;
}
