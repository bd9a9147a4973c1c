import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { checkModel } from "../admission.js";
import { answerValues, uuidFrom, withExtraFields } from "../common/extra-fields.js";
import { asArray } from "../common/lenient.js";
import { documentText, rankTexts } from "../common/relevance.js";
import { anyObject, shapeCheck } from "../common/validation.js";
import type { Handler } from "../protocol.js";

const MOST_DOCUMENTS = 10_000;

const checkShape = shapeCheck(() =>
  z.object({
    model: z.string().min(1).nullish(),
    query: z.string().min(1),
    documents: z
      .array(z.union([z.string(), anyObject()], "expected a string or an object"))
      .min(1)
      .max(MOST_DOCUMENTS),
    top_n: z.int().min(1).nullish(),
    top_k: z.int().min(1).nullish(),
    rank_fields: z.array(z.string()).nullish(),
    return_documents: z.boolean().nullish(),
  }),
);

const asDocument = (document: unknown): JsonObject => (isObject(document) ? document : { text: document });

/** Cohere's rerank, which the other hosts copy. Voyage says `top_k` for `top_n`. */
export const rerank: Handler = (context) => {
  const { body, provider, newId } = context;
  checkShape(body);
  if (typeof body.model === "string") checkModel(context, body.model);
  const query = body.query as string;
  const documents = asArray(body.documents);
  const fields = body.rank_fields as string[] | undefined;
  const texts = documents.map((document) =>
    documentText(fields && isObject(document) ? fields.map((name) => document[name]) : document),
  );
  return () => {
    const ranked = rankTexts(query, texts).slice(0, (body.top_n ?? body.top_k ?? undefined) as number);
    const resultsWith = (show: (document: unknown) => unknown, isShown = body.return_documents): unknown =>
      ranked.map(({ index, score }) => ({
        index,
        relevance_score: score,
        document: isShown ? show(documents[index]) : undefined,
      }));
    const id = newId();
    const tokens = texts.reduce((sum, text) => sum + estimateTokens(query) + estimateTokens(text), 0);
    const values = (): JsonObject => ({
      ...answerValues(id, { input: tokens, output: 0, reasoning: 0 }),
      model: body.model,
      tokens,
      textResults: () => resultsWith((document) => document),
      fullResults: () => resultsWith(asDocument, true),
    });
    const answer = { id: uuidFrom(id), results: resultsWith(asDocument) };
    return jsonReply(withExtraFields(answer, provider.dialect.rerankFields, values));
  };
};
