import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

export const corpusFolder = fileURLToPath(new URL("../../../shared/corpus", import.meta.url));
export const hasCorpus = existsSync(corpusFolder);

if (!hasCorpus) console.warn("Skipped the tests on real provider traffic: ../shared/corpus is absent.");

function readExchanges(name) {
  const folder = join(corpusFolder, name);
  return hasCorpus
    ? readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")))
    : [];
}

/** Real exchanges: `{ id, host, format, tags, request: { method, path, body }, response }`. */
export const exchanges = readExchanges("exchanges");

/** The same, from Gemini, Vertex AI and Bedrock. */
export const cloudExchanges = readExchanges("cloud");

/** Many more, of every provider: `{ source, provider, request: { method, path, type, body }, response }`. */
export function wideExchanges() {
  if (!hasCorpus) return [];
  const lines = gunzipSync(readFileSync(join(corpusFolder, "wide.jsonl.gz")))
    .toString()
    .trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line));
}
