import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { codeOf, messageOf, TapeError } from "../../support/errors.js";
import { readFileWithin } from "../../support/files.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { decodeText, parseJson } from "../../support/json-text.js";
import { LIMITS, megabytes } from "../../support/limits.js";
import { describeSyntaxError } from "../../support/syntax-error.js";
import { aimock } from "./aimock.js";
import { cassetter } from "./cassetter.js";
import { isGzip } from "./compression.js";
import type { ImportFormat } from "./exchange.js";
import { goVcr } from "./go-vcr.js";
import { har } from "./har.js";
import { rubyVcr } from "./ruby-vcr.js";
import { vcrPy } from "./vcr-py.js";
import { wireMock } from "./wiremock.js";
import { parseYamlData } from "./yaml-data.js";

const FORMATS: readonly ImportFormat[] = [har, goVcr, cassetter, vcrPy, rubyVcr, wireMock, aimock];
const JSON_LIMITS = { jsonDepth: LIMITS.jsonDepth, jsonValues: LIMITS.jsonValues * 20 };
/** Without one of these, a text is not worth parsing as YAML, and a syntax error would mislead. */
const TOP_LEVEL_KEY = /\b(?:log|(?:http_)?interactions|requests)["']? ?:/;
const TOML_TABLE = /^\[\[interactions\]\]/m;

/** It is no recording at all, which in a folder that is searched is no failure. */
export class OfAnotherKind extends TapeError {
  constructor(message = "not a file of HAR, VCR.py, Ruby VCR, go-vcr, cassetter, WireMock or aimock") {
    super(message);
  }
}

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

async function parseText(text: string): Promise<unknown> {
  if (text.trim() === "") throw new TapeError("the file is empty");
  if (/^version ?=/m.test(text.slice(0, 1000)) && TOML_TABLE.test(text)) return parseToml(text);
  const isJson = /^\s*[[{]/.test(text);
  if (!isJson && !TOP_LEVEL_KEY.test(text)) throw new OfAnotherKind();
  if (/^\s*(?:```|\/[/*])/.test(text))
    throw new TapeError(
      "it starts with a Markdown fence or a // comment, which neither JSON nor YAML allows",
    );
  try {
    if (isJson) return parseJson(text, JSON_LIMITS).exact;
    if (text.length > LIMITS.yamlBytes)
      throw new RangeError(`it is over ${megabytes(LIMITS.yamlBytes)} of YAML`);
    return parseYamlData(text);
  } catch (error) {
    if (error instanceof RangeError) throw new TapeError(`past a limit: ${error.message}`);
    throw new TapeError(
      isJson ? `not valid JSON: ${describeSyntaxError(error, text)}` : `not valid YAML: ${messageOf(error)}`,
    );
  }
}

async function parseToml(text: string): Promise<unknown> {
  const { parse, TomlError } = await import("smol-toml");
  try {
    // A checkout on Windows must not change a stream that is held as a text of many lines.
    return parse(text.replaceAll("\r\n", "\n"));
  } catch (error) {
    // Its message quotes the text.
    throw new TapeError(`not valid TOML${error instanceof TomlError ? `: line ${error.line}` : ""}`);
  }
}

/** The content tells the format, and not the name. Throws a `TapeError` with the reason. */
export async function readForeignFile(path: string): Promise<ForeignDocument> {
  const document = await parseText(readText(path));
  if (!isObject(document)) throw new OfAnotherKind();
  for (const format of FORMATS) {
    const entries = format.entriesOf(document);
    if (entries) return { format, document, entries };
  }
  const isOurs = "takes" in document || "turns" in document;
  throw new OfAnotherKind(isOurs ? "already a tokentape cassette: copy it instead" : undefined);
}
