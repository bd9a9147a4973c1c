import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const corpusFolder = fileURLToPath(new URL("../../../shared/corpus", import.meta.url));
export const hasCorpus = existsSync(corpusFolder);

if (!hasCorpus) console.warn("Skipped the tests on real provider traffic: ../shared/corpus is absent.");

const folder = join(corpusFolder, "exchanges");

/** Real exchanges: `{ id, host, format, tags, request: { method, path, body }, response }`. */
export const exchanges = hasCorpus
  ? readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")))
  : [];
