import { crc32 } from "node:zlib";
import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { Refusal } from "../../support/errors.js";
import { uuidFrom } from "../common/extra-fields.js";
import { asArray, asString } from "../common/lenient.js";
import { documentText } from "../common/relevance.js";
import { anyObject, shapeCheck } from "../common/validation.js";
import { VECTOR_TYPES, type VectorType, vectorBase64, vectorNumbers } from "../common/vectors.js";
import type { Handler } from "../protocol.js";
import { shapeRefusal } from "./style.js";

const MOST_INPUTS = 96;
const VOCABULARY = 255_000;

const checkShape = shapeCheck(
  () =>
    z.object({
      texts: z.array(z.string()).max(MOST_INPUTS).nullish(),
      images: z.array(z.string()).max(MOST_INPUTS).nullish(),
      inputs: z.array(anyObject()).max(MOST_INPUTS).nullish(),
      embedding_types: z.array(z.enum([...VECTOR_TYPES, "base64"])).nullish(),
      output_dimension: z.literal([256, 512, 1024, 1536]).nullish(),
    }),
  shapeRefusal,
);

export const embed: Handler = ({ body, params: { version }, embed: vectorOf, newId }) => {
  checkShape(body);
  const inputs = [body.texts, body.images, body.inputs].flatMap(asArray).map(documentText);
  if (inputs.length === 0)
    throw new Refusal(400, "invalid request: one of texts, images or inputs is required");
  const model = asString(body.model) ?? "";
  const isV4 = model.includes("embed-v4");
  const dimensions =
    (body.output_dimension as number | null) ?? (isV4 ? 1536 : model.includes("light") ? 384 : 1024);
  // The first version gives a bare list, unless it is asked for types.
  const usual = version === "v2" || (isV4 && !version) ? ["float"] : undefined;
  const types = (body.embedding_types ?? usual) as (VectorType | "base64")[] | undefined;
  return () => {
    const vectors = inputs.map((input) => vectorOf(input, dimensions));
    const as = (type: VectorType | "base64"): unknown[] =>
      vectors.map((vector) => (type === "base64" ? vectorBase64(vector) : vectorNumbers(vector, type)));
    const input_tokens = inputs.reduce((sum, input) => sum + estimateTokens(input), 0);
    return jsonReply({
      id: uuidFrom(newId()),
      texts: body.texts ?? [],
      embeddings: types ? Object.fromEntries(types.map((type) => [type, as(type)])) : as("float"),
      meta: version && {
        api_version: { version: version.slice(1) },
        billed_units: { input_tokens, image_tokens: 0 },
      },
      response_type: types ? "embeddings_by_type" : "embeddings_floats",
    });
  };
};

/** The ids are made up, and there are as many as the estimate that usage goes by. */
export const tokenize: Handler = ({ body: { text } }) => {
  if (typeof text !== "string" || !text) throw new Refusal(400, "invalid request: text must not be empty");
  const count = Math.min(estimateTokens(text), text.length);
  const cut = (index: number): number => Math.round((index * text.length) / count);
  const token_strings = Array.from({ length: count }, (_, index) => text.slice(cut(index), cut(index + 1)));
  const tokens = token_strings.map((token) => crc32(token) % VOCABULARY);
  return () => jsonReply({ tokens, token_strings, meta: { api_version: { version: "1" } } });
};
