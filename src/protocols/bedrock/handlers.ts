import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens, inputTokens } from "../../core/tokens.js";
import { embed as cohereEmbedding } from "../cohere/embed.js";
import { rerank } from "../cohere/rerank.js";
import { asObject, asString, parseObject } from "../common/lenient.js";
import { documentText } from "../common/relevance.js";
import { shapeCheck } from "../common/validation.js";
import { vectorNumbers } from "../common/vectors.js";
import type { Action, Handler } from "../protocol.js";
import { converseCodec } from "./converse/index.js";
import { INVOKED } from "./invoke.js";
import { constraintRefusal, invalid } from "./style.js";

/** Counts the input of a Converse request, or of an `invoke` body, which comes as base64. */
export const countTokens: Handler = ({ body, params, provider, headers }) => {
  const { converse, invokeModel } = asObject(body.input);
  const invoked = parseObject(Buffer.from(asString(asObject(invokeModel).body) ?? "", "base64").toString());
  if (!converse && !invoked)
    throw invalid("Invalid 'input': expected converse, or invokeModel with a JSON body.");
  const codec = converse
    ? converseCodec
    : INVOKED.find(({ takes }) => takes(asObject(invoked), params))?.codec;
  if (!codec) throw invalid("The provided model doesn't support counting tokens.");
  const request = { ...asObject(converse ?? invoked), model: params.model };
  codec.validate(request, { provider, headers });
  return () => jsonReply({ inputTokens: inputTokens(codec.readPrompt(request)) });
};

const checkTitan = shapeCheck(
  () =>
    z.object({
      inputText: z.string().min(1).optional(),
      dimensions: z.literal([256, 512, 1024]).optional(),
      embeddingTypes: z.array(z.enum(["float", "binary"])).optional(),
      embeddingConfig: z.object({ outputEmbeddingLength: z.literal([256, 384, 1024]) }).optional(),
    }),
  constraintRefusal,
);

const titanEmbedding: Handler = ({ body, params: { model = "" }, embed }) => {
  checkTitan(body);
  const input = asString(body.inputText ?? body.inputImage);
  if (!input) throw invalid("Malformed input request: required key [inputText] not found.");
  const asked = (body.dimensions ?? asObject(body.embeddingConfig).outputEmbeddingLength) as
    | number
    | undefined;
  const isFirst = /text-v1|g1-text/.test(model);
  const types = (body.embeddingTypes ?? ["float"]) as string[];
  return () => {
    const vector = vectorNumbers(embed(input, isFirst ? 1536 : (asked ?? 1024)));
    const float = types.includes("float") ? vector : undefined;
    const binary = types.includes("binary") ? vector.map((value) => Number(value > 0)) : undefined;
    return jsonReply({
      embedding: float,
      embeddingsByType: model.includes("text-v2") ? { binary, float } : undefined,
      inputTextTokenCount: estimateTokens(asString(body.inputText) ?? ""),
    });
  };
};

const checkNova = shapeCheck(
  () =>
    z.object({
      singleEmbeddingParams: z.object({ embeddingDimension: z.literal([256, 384, 1024, 3072]).optional() }),
    }),
  constraintRefusal,
);

const novaEmbedding: Handler = ({ body, embed }) => {
  checkNova(body);
  const settings = asObject(body.singleEmbeddingParams);
  const kind = ["text", "image", "audio", "video"].find((name) => settings[name]);
  if (!kind) throw invalid("Malformed input request: one of text, image, audio and video is required.");
  const input = documentText(asObject(settings[kind]).value ?? settings[kind]);
  return () => {
    const embedding = vectorNumbers(embed(input, (settings.embeddingDimension ?? 3072) as number));
    return jsonReply({ embeddings: [{ embeddingType: kind.toUpperCase(), embedding }] });
  };
};

/** The models that generate no text. */
export const INVOKED_HANDLERS: readonly Pick<Action, "handle" | "takes">[] = [
  { handle: titanEmbedding, takes: (_body, { model = "" }) => model.includes("amazon.titan-embed") },
  { handle: novaEmbedding, takes: (body) => "singleEmbeddingParams" in body },
  {
    handle: cohereEmbedding,
    takes: (body, { model = "" }) => "input_type" in body || model.includes("cohere.embed"),
  },
  { handle: rerank, takes: (body) => "query" in body && "documents" in body },
];
