import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, TapeError } from "../support/errors.js";
import { isObject } from "../support/json.js";
import { decodeText, exactInteger, parseJson } from "../support/json-text.js";
import { describeSyntaxError } from "../support/syntax-error.js";
import { type Config, parseConfig } from "./options.js";

const DEFAULT_FILES = ["tokentape.config.json", "tokentape.config.yaml", "tokentape.config.yml"];

/** The config file in the working folder, if there is one. */
export function findConfigFile(): string | undefined {
  const found = DEFAULT_FILES.filter((name) => existsSync(name));
  if (found.length > 1)
    throw new TapeError(`${found.join(" and ")} are both here; keep one, or name it with --config`);
  return found[0];
}

/** Keeps an integer that a double would round, in the form that `parseJson` gives it. */
function exactIntegers(_key: unknown, value: unknown): unknown {
  return typeof value === "bigint" ? exactInteger(String(value)) : value;
}

async function parseText(text: string, path: string): Promise<unknown> {
  if (/\.ya?ml$/i.test(path)) {
    const { parse } = await import("yaml");
    try {
      return parse(text, exactIntegers, { intAsBigInt: true, merge: true, logLevel: "error" }) ?? {};
    } catch (error) {
      throw new TapeError(`${path}: not valid YAML: ${messageOf(error).replace(/:?\n.*/s, "")}`);
    }
  }
  try {
    return parseJson(text).exact;
  } catch (error) {
    throw new TapeError(`${path}: not valid JSON: ${describeSyntaxError(error, text)}`);
  }
}

/** Puts the bytes of each `{ $file }` in its place. Only a config file may name one: no client can have a file read. */
function withFiles(value: unknown, configPath: string): unknown {
  if (Array.isArray(value)) return value.map((item) => withFiles(item, configPath));
  if (!isObject(value) || ArrayBuffer.isView(value)) return value;
  const fields = Object.entries(value);
  if (fields.length !== 1 || typeof value.$file !== "string")
    return Object.fromEntries(fields.map(([name, item]) => [name, withFiles(item, configPath)]));
  try {
    return readFileSync(resolve(dirname(configPath), value.$file));
  } catch (error) {
    throw new TapeError(`${configPath}: cannot read the file ${value.$file}: ${messageOf(error)}`);
  }
}

export async function loadConfigFile(path: string | undefined): Promise<Partial<Config>> {
  if (path === undefined) return {};
  let text: string;
  try {
    text = decodeText(readFileSync(path));
  } catch (error) {
    throw new TapeError(`cannot read the config file ${path}: ${messageOf(error)}`);
  }
  const config = parseConfig(withFiles(await parseText(text, path), path), path);
  return config.cassettes ? { ...config, cassettes: resolve(dirname(path), config.cassettes) } : config;
}
