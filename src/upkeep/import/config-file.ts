import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isMap, isSeq, parseDocument } from "yaml";
import { asArray, asObject } from "../../protocols/common/lenient.js";
import { messageOf, TapeError } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { decodeText, parseJson, stringifyExact } from "../../support/json-text.js";

export interface Additions {
  /** The upstream of each provider that has none yet. */
  readonly upstreams: ReadonlyMap<string, string>;
  readonly rules: readonly JsonObject[];
}

/** Adds to a config file, or makes it. A YAML file keeps its comments. Returns how many of the rules were new. */
export function addToConfig(path: string, { upstreams, rules }: Additions): number {
  const text = existsSync(path) ? decodeText(readFileSync(path)) : "{}";
  const document = /\.ya?ml$/i.test(path) ? parseDocument(text, { intAsBigInt: true }) : undefined;
  const config = asObject(parseJson(document ? stringifyExact(document.toJS()) : text).exact);
  const added = rules.filter(
    (rule) => !asArray(config.rules).some((other) => isDeepStrictEqual(other, rule)),
  );
  if (upstreams.size + added.length === 0) return 0;

  for (const [name, upstream] of upstreams) {
    const providers = asObject(config.providers);
    config.providers = { ...providers, [name]: { ...asObject(providers[name]), upstream } };
    if (document && !isMap(document.contents)) document.contents = document.createNode({}) as never;
    document?.setIn(["providers", name, "upstream"], upstream);
  }
  if (added.length > 0) {
    config.rules = [...asArray(config.rules), ...added];
    const list = document?.get("rules");
    if (isSeq(list)) for (const rule of added) list.add(document?.createNode(rule));
    else document?.set("rules", document.createNode(config.rules));
  }
  try {
    writeFileSync(path, document ? String(document) : `${stringifyExact(config, 2)}\n`);
  } catch (error) {
    throw new TapeError(`cannot write ${path}: ${messageOf(error)}`);
  }
  return added.length;
}
