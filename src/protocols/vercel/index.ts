import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { asArray, asObject } from "../common/lenient.js";
import { documentText, rankTexts } from "../common/relevance.js";
import { shapeCheck } from "../common/validation.js";
import { vectorNumbers } from "../common/vectors.js";
import type { Action, Handler, Protocol } from "../protocol.js";
import { aiSdkCodec } from "./codec.js";

const [LANGUAGE_MODEL, STREAMING, OTHER_MODEL] = [
  "ai-language-model-id",
  "ai-language-model-streaming",
  "ai-model-id",
];

/** The gateway's client says in headers which model it wants, and whether as a stream. */
export const GATEWAY_HEADERS = [LANGUAGE_MODEL, STREAMING, OTHER_MODEL];

const read: Action["read"] = (body, { version }, { query = {} }) => ({
  ...body,
  version,
  model: query[LANGUAGE_MODEL] ?? query[OTHER_MODEL],
  stream: query[STREAMING] === "true",
});

const checkValues = shapeCheck(() => z.object({ values: z.array(z.string()).min(1).max(2048) }));

const embedValues: Handler = ({ body, embed }) => {
  checkValues(body);
  const values = body.values as string[];
  const dimensions = String(body.model).endsWith("-3-large") ? 3072 : 1536;
  return () =>
    jsonReply({
      embeddings: values.map((value) => vectorNumbers(embed(value, dimensions))),
      usage: { tokens: values.reduce((sum, value) => sum + estimateTokens(value), 0) },
    });
};

const checkRanking = shapeCheck(() => z.object({ query: z.string(), topN: z.int().min(1).optional() }));

const rankValues: Handler = ({ body }) => {
  checkRanking(body);
  const texts = asArray(asObject(body.documents).values).map(documentText);
  return () => {
    const ranked = rankTexts(body.query as string, texts).slice(0, body.topN as number | undefined);
    return jsonReply({ ranking: ranked.map(({ index, score }) => ({ index, relevanceScore: score })) });
  };
};

const listModels: Handler =
  ({ provider }) =>
  () =>
    jsonReply({
      models: provider.models.map((id) => ({
        id,
        name: id,
        modelType: "language",
        specification: { specificationVersion: "v3", provider: id.split("/")[0], modelId: id },
      })),
    });

export const vercelProtocol = {
  styles: {},
  codecs: { ai_sdk: aiSdkCodec },
  endpoints: {
    ai_gateway: [
      { method: "POST", suffix: "/language-model", read, codec: aiSdkCodec },
      { method: "POST", suffix: "/embedding-model", read, handle: embedValues },
      { method: "POST", suffix: "/reranking-model", read, handle: rankValues },
      { method: "GET", suffix: "/config", handle: listModels },
    ],
  },
} satisfies Protocol;
