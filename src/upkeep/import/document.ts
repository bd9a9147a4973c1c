import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { codeOf, messageOf, TapeError } from "../../core/errors.js";
import { readFileWithin } from "../../core/files.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { decodeText, parseJson } from "../../core/json-text.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import { describeSyntaxError } from "../../core/syntax-error.js";
import { asArray, asObject } from "../../protocols/common/lenient.js";
import { isGzip } from "./compression.js";
import type { ImportFormat } from "./exchange.js";
import { har } from "./har.js";
import { rubyVcr } from "./ruby-vcr.js";
import { vcrPy } from "./vcr-py.js";
import { parseYamlData } from "./yaml-data.js";

const FORMATS: readonly ImportFormat[] = [har, vcrPy, rubyVcr];
const JSON_LIMITS = { jsonDepth: LIMITS.jsonDepth, jsonValues: LIMITS.jsonValues * 20 };
/** Parsing YAML takes many times its size in memory. */
const YAML_BYTES = LIMITS.cassetteBytes / 8;
/** Without one of these, a text is not worth parsing as YAML, and a syntax error would mislead. */
const TOP_LEVEL_KEY = /\b(?:log|(?:http_)?interactions|requests)["']? ?:/;
const OF_ANOTHER_KIND = "not a HAR, VCR.py or Ruby VCR file";

export interface ForeignDocument {
  readonly format: ImportFormat;
  readonly document: JsonObject;
  readonly entries: readonly unknown[];
}

function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileWithin(path, LIMITS.cassetteBytes);
    if (isGzip(bytes)) bytes = gunzipSync(bytes, { maxOutputLength: LIMITS.cassetteBytes });
  } catch (error) {
    throw new TapeError(`cannot be read: ${codeOf(error) === "ENOENT" ? "no such file" : messageOf(error)}`);
  }
  if (bytes.toString("hex", 0, 4) === "504b0304")
    throw new TapeError("a zip archive; if Playwright wrote it, unpack it and import the .har inside");
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new TapeError("not UTF-8 text; if it is a recording, save it as UTF-8");
  return decodeText(bytes);
}

function parseText(text: string): unknown {
  if (text.trim() === "") throw new TapeError("the file is empty");
  const isJson = /^\s*[[{]/.test(text);
  if (!isJson && !TOP_LEVEL_KEY.test(text)) throw new TapeError(OF_ANOTHER_KIND);
  if (/^\s*(?:```|\/[/*])/.test(text))
    throw new TapeError(
      "it starts with a Markdown fence or a // comment, which neither JSON nor YAML allows",
    );
  try {
    if (isJson) return parseJson(text, JSON_LIMITS).exact;
    if (text.length > YAML_BYTES) throw new RangeError(`it is over ${megabytes(YAML_BYTES)} of YAML`);
    return parseYamlData(text);
  } catch (error) {
    if (error instanceof RangeError) throw new TapeError(`past a limit: ${error.message}`);
    throw new TapeError(
      isJson ? `not valid JSON: ${describeSyntaxError(error, text)}` : `not valid YAML: ${messageOf(error)}`,
    );
  }
}

/** It has VCR.py's top level, but other fields below. */
function isGoVcr({ interactions }: JsonObject): boolean {
  const { request, response } = asObject(asArray(interactions)[0]);
  return "url" in asObject(request) && "code" in asObject(response);
}

/** The content tells the format, and not the name. Throws a `TapeError` with the reason. */
export function readForeignFile(path: string): ForeignDocument {
  const document = parseText(readText(path));
  if (!isObject(document)) throw new TapeError(OF_ANOTHER_KIND);
  if (isGoVcr(document)) throw new TapeError("a go-vcr cassette, and that format is not supported");
  for (const format of FORMATS) {
    const entries = format.entriesOf(document);
    if (entries) return { format, document, entries };
  }
  throw new TapeError(
    "takes" in document ? "already a tokentape cassette: copy it instead" : OF_ANOTHER_KIND,
  );
}
