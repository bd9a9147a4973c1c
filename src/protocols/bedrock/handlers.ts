import * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens, inputTokens } from "../../core/tokens.js";
import { asObject, asString, parseObject } from "../common/lenient.js";
import { shapeCheck } from "../common/validation.js";
import type { Handler, Params } from "../protocol.js";
import { converseCodec } from "./converse/index.js";
import { invokeCodec } from "./invoke.js";
import { constraintRefusal, invalid } from "./style.js";

/** Counts the input of a Converse request, or of an `invoke` body, which comes as base64. */
export const countTokens: Handler = ({ body, params: { model }, provider, headers }) => {
  const { converse, invokeModel } = asObject(body.input);
  const invoked = parseObject(Buffer.from(asString(asObject(invokeModel).body) ?? "", "base64").toString());
  if (!converse && !invoked)
    throw invalid("Invalid 'input': expected converse, or invokeModel with a JSON body.");
  const codec = converse ? converseCodec : invokeCodec;
  const request = { ...asObject(converse ?? invoked), model };
  codec.validate(request, { provider, headers });
  return () => jsonReply({ inputTokens: inputTokens(codec.readPrompt(request)) });
};

export function isTitanEmbedding(_body: JsonObject, { model = "" }: Params): boolean {
  return model.includes("amazon.titan-embed-text");
}

const checkEmbedding = shapeCheck(
  () => z.object({ inputText: z.string().min(1), dimensions: z.literal([256, 512, 1024]).optional() }),
  constraintRefusal,
);

export const titanEmbedding: Handler = ({ body, params: { model = "" }, embed }) => {
  checkEmbedding(body);
  const text = body.inputText as string;
  const dimensions = model.includes("-v1") ? 1536 : ((body.dimensions as number | undefined) ?? 1024);
  return () =>
    jsonReply({ embedding: [...embed(text, dimensions)], inputTextTokenCount: estimateTokens(text) });
};
