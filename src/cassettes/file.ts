import { parse as parseLossless } from "lossless-json";
import * as z from "zod";
import { messageOf, TapeError } from "../core/errors.js";
import type { ItemParser } from "../core/item-parser.js";
import { isObject, type JsonObject } from "../core/json.js";
import { decodeText, parseJson } from "../core/json-text.js";
import { lazy } from "../core/lazy.js";
import { LIMITS } from "../core/limits.js";
import { validate } from "../core/validate.js";
import { CASSETTE_VERSION, type CassetteFile, cassetteSchema, type Take, takeSchema } from "./schema.js";

/** Room for the deepest request, and for three values to each frame of the longest takes. */
const FILE_LIMITS = { jsonDepth: LIMITS.jsonDepth + 4, jsonValues: LIMITS.jsonValues * 20 };

const subject = (label: string): string => label && `${label}: `;

/** Throws a `TapeError` that names `label`, unless it is empty, and the field at fault. */
export function parseCassette(text: string, label: string): CassetteFile {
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
  const message = messageOf(error).replace(/, (?:\.\.\.)?".*$/s, "");
  const offset =
    error instanceof SyntaxError ? (POSITION.exec(message)?.[1] ?? faultOffset(text)) : undefined;
  if (offset === undefined) return message;
  return `${message.replace(POSITION, "")} on line ${text.slice(0, Number(offset)).split("\n").length}`;
}

const POSITION = /(?: in JSON)? at position (\d+).*$/;
/** The second parser is slow. */
const LONGEST_SEARCHED = 1024 * 1024;

/** For the faults to which the engine gives no position. */
function faultOffset(text: string): string | undefined {
  try {
    if (text.length <= LONGEST_SEARCHED) parseLossless(text, null, { onDuplicateKey: () => undefined });
    return undefined;
  } catch (error) {
    return POSITION.exec(messageOf(error))?.[1];
  }
}

/** All of a file but its takes. */
export type FileHead = Omit<CassetteFile, "takes">;

/** Compiling a schema takes as long as checking about so many values with it. */
const CHECKS_BEFORE_COMPILING = 30;

function checker<Schema extends z.ZodType>(make: () => Schema): (value: unknown) => z.output<Schema> {
  const plain = lazy(make);
  const compiled = lazy(() => z.compile(plain()));
  let checks = 0;
  return (value) =>
    (++checks > CHECKS_BEFORE_COMPILING ? compiled() : plain()).parse(value, { jitless: true });
}

const checkHead = checker(() => cassetteSchema.omit({ takes: true }));
const checkTake = checker(() => takeSchema);
const TAKES_OPENING = Buffer.from(',\n  "takes": [');
const HEAD_CLOSING = Buffer.from("}");
const TAKES_CLOSING = "\n  ]\n}\n";

/**
 * Where the takes start, in a file laid out as `formatCassette` does it. Most files are read only for their request,
 * and most takes only after it. Any other layout, and any fault, is left to `parseCassette`.
 */
function takesOffset(bytes: Buffer): number {
  const isLaidOut = bytes.toString("latin1", bytes.length - TAKES_CLOSING.length) === TAKES_CLOSING;
  return isLaidOut && bytes.length < FILE_LIMITS.jsonValues ? bytes.indexOf(TAKES_OPENING) : -1;
}

export function parseHead(bytes: Buffer, parser: ItemParser): FileHead {
  const offset = takesOffset(bytes);
  try {
    if (offset !== -1) {
      const head = Buffer.concat([bytes.subarray(0, offset), HEAD_CLOSING]);
      return checkHead(parser.parse(head)?.value ?? parseJson(head.toString(), FILE_LIMITS).exact);
    }
  } catch {
    // The whole file gives the better message.
  }
  const { takes: _, ...head } = parseCassette(decodeText(bytes), "");
  return head;
}

function isTextFrame(frame: unknown): boolean {
  return Array.isArray(frame) && frame.length === 2 && isTime(frame[0]) && typeof frame[1] === "string";
}

const isTime = (at: unknown): boolean => Number.isFinite(at) && (at as number) >= 0;

function validTake(take: JsonObject): Take {
  const frames = take.frames as Take["frames"];
  // A schema's pass over each frame would cost more than parsing does.
  const checked = checkTake({ ...take, frames: frames.filter((frame) => !isTextFrame(frame)) });
  checked.frames = frames;
  return checked;
}

export function parseTakes(bytes: Buffer): Take[] {
  const offset = takesOffset(bytes);
  try {
    const list = offset !== -1 && bytes.toString("utf8", offset + TAKES_OPENING.length - 1, bytes.length - 2);
    const takes = list ? (JSON.parse(list) as JsonObject[]).map(validTake) : [];
    if (takes.length > 0) return takes;
  } catch {
    // The whole file gives the better message.
  }
  return parseCassette(decodeText(bytes), "").takes;
}

/** An object as indented JSON, with one more field, whose value is written already. */
function withLastField(fields: object, indent: string, name: string, value: string): string {
  const opening = JSON.stringify(fields, null, 2).slice(1, -2).replaceAll("\n", `\n${indent}`);
  return `{${opening}${opening && ","}\n${indent}  "${name}": ${value}\n${indent}}`;
}

function listOf(items: readonly string[], indent: string): string {
  return `[${items.map((item) => `\n${indent}  ${item}`).join(",")}\n${indent}]`;
}

function rowsOf(rows: readonly (readonly unknown[])[], indent: string): string {
  return listOf(
    rows.map((row) => `[${row.map((cell) => JSON.stringify(cell)).join(", ")}]`),
    indent,
  );
}

function formatTake({ frames, socket, ...fields }: Take): string {
  const take = withLastField(fields, "    ", "frames", rowsOf(frames, "      "));
  if (!socket) return take;
  const { messages, ...session } = socket;
  const value = withLastField(session, "      ", "messages", rowsOf(messages, "        "));
  return `${take.slice(0, -"\n    }".length)},\n      "socket": ${value}\n    }`;
}

/** Indented JSON, but with one frame or message a line, so that an answer can be read in a diff. */
export function formatCassette({ takes, ...head }: CassetteFile): string {
  return `${withLastField(head, "", "takes", listOf(takes.map(formatTake), "  "))}\n`;
}
