import { isUtf8 } from "node:buffer";
import * as z from "zod";
import type { JsonObject } from "../../../support/json.js";
import { decodeText } from "../../../support/json-text.js";
import { asArray, asNumber, asObject, objectsIn } from "../../common/lenient.js";
import { rankTexts } from "../../common/relevance.js";
import { anyObject, shapeCheck } from "../../common/validation.js";
import type { StoredFile } from "./files.js";

export interface IndexedFile {
  readonly file: StoredFile;
  readonly attributes: JsonObject;
}

/** About 800 tokens, ending at a space where there is one. */
const CHUNK = /[\s\S]{1,3200}(?=\s|$)|[\s\S]{3200}/gu;
const USUAL_RESULTS = 10;

const checkShape = shapeCheck(() =>
  z.object({
    query: z.union([z.string(), z.array(z.string())], "expected a string or an array of strings"),
    max_num_results: z.int().min(1).max(50).nullish(),
    filters: anyObject().nullish(),
  }),
);

/** A file that is not plain text, such as a PDF, is known by its name. */
export function textOf({ file: { content, filename } }: IndexedFile): string {
  return isUtf8(content) && !filename.endsWith(".pdf") ? decodeText(content) : filename;
}

function passes(attributes: JsonObject, { type, key, value, filters }: JsonObject): boolean {
  const [own, given] = [attributes[key as string] as number, value as number];
  const passing = (filter: JsonObject): boolean => passes(attributes, filter);
  if (type === "and") return objectsIn(filters).every(passing);
  if (type === "or") return objectsIn(filters).some(passing);
  const isIn = asArray(value).includes(own);
  const verdicts = {
    eq: own === given,
    ne: own !== given,
    gt: own > given,
    gte: own >= given,
    lt: own < given,
    lte: own <= given,
    in: isIn,
    nin: !isIn,
  };
  return verdicts[type as keyof typeof verdicts] !== false;
}

export function search(files: readonly IndexedFile[], body: JsonObject): JsonObject {
  checkShape(body);
  const chunks = files
    .filter(({ attributes }) => passes(attributes, asObject(body.filters)))
    .flatMap((entry) => (textOf(entry).match(CHUNK) ?? []).map((text) => ({ ...entry, text })));
  const queries = [body.query].flat();
  const least = asNumber(asObject(body.ranking_options).score_threshold) ?? 0;
  const data = rankTexts(
    queries.join(" "),
    chunks.map(({ text }) => text),
  )
    .filter(({ score }) => score >= least)
    .slice(0, asNumber(body.max_num_results) ?? USUAL_RESULTS)
    .map(({ index, score }) => {
      const { file, attributes, text } = chunks[index] as (typeof chunks)[number];
      return {
        file_id: file.id,
        filename: file.filename,
        score,
        attributes,
        content: [{ type: "text", text }],
      };
    });
  return {
    object: "vector_store.search_results.page",
    search_query: queries,
    data,
    has_more: false,
    next_page: null,
  };
}
