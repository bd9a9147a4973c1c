import { jsonReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { checkModel } from "../admission.js";
import { asObject, asString } from "../common/lenient.js";
import { contentText } from "../common/prompt.js";
import { vectorNumbers } from "../common/vectors.js";
import type { Handler, HandlerContext } from "../protocol.js";
import { textTokens } from "./body.js";
import { fieldsOf, listOf, numberOf } from "./fields.js";

const MOST_IN_BATCH = 100;
const MOST_INSTANCES = 250;

/** Refuses a bad input at once, and returns the way to make its vector. */
function vectorFor(context: HandlerContext, text: string, options: JsonObject): () => number[] {
  const model = String(context.body.model);
  checkModel(context, model);
  const most = model.startsWith("gemini-") ? 3072 : 768;
  const size = numberOf(options.outputDimensionality ?? most);
  if (!text) throw new Refusal(400, "The content to embed is empty.");
  if (typeof size !== "number" || !Number.isInteger(size) || size < 1 || size > most) {
    throw new Refusal(400, `output_dimensionality must be an integer from 1 to ${most}.`);
  }
  return () => vectorNumbers(context.embed(text, size));
}

/** Content with no text, such as an image, is embedded by its JSON. */
function textOf({ content }: JsonObject): string {
  const parts = listOf(asObject(content).parts);
  return contentText(parts) || (parts.some(({ text }) => text === undefined) ? JSON.stringify(parts) : "");
}

function embeddingOf(context: HandlerContext, request: JsonObject): () => number[] {
  return vectorFor(context, textOf(request), { ...request, ...fieldsOf(request.embedContentConfig) });
}

function batchOf(context: HandlerContext, field: string, most: number): JsonObject[] {
  const items = listOf(context.body[field]);
  if (items.length > 0 && items.length <= most) return items;
  throw new Refusal(400, `${field} must hold from 1 to ${most} items, and it holds ${items.length}.`);
}

/** The second embedding model tells its usage. */
function usageOf({ body }: HandlerContext, requests: readonly JsonObject[]): JsonObject | undefined {
  if (!String(body.model).includes("embedding-2")) return undefined;
  const promptTokenCount = requests.reduce((sum, request) => sum + estimateTokens(textOf(request)), 0);
  return { promptTokenCount, promptTokenDetails: textTokens(promptTokenCount) };
}

export const embedContent: Handler = (context) => {
  const values = embeddingOf(context, fieldsOf(context.body));
  return () =>
    jsonReply({ embedding: { values: values() }, usageMetadata: usageOf(context, [context.body]) });
};

export const batchEmbedContents: Handler = (context) => {
  const vectors = batchOf(context, "requests", MOST_IN_BATCH).map((request) => embeddingOf(context, request));
  return () =>
    jsonReply({
      embeddings: vectors.map((values) => ({ values: values() })),
      usageMetadata: usageOf(context, listOf(context.body.requests)),
    });
};

/** Vertex AI's text embeddings. */
export const predict: Handler = (context) => {
  const predictions = batchOf(context, "instances", MOST_INSTANCES).map(({ content }) => {
    const text = asString(content) ?? "";
    const values = vectorFor(context, text, fieldsOf(context.body.parameters));
    const statistics = { truncated: false, token_count: estimateTokens(text) };
    return (): JsonObject => ({ embeddings: { statistics, values: values() } });
  });
  const texts = listOf(context.body.instances).map(({ content }) => content);
  const metadata = { billableCharacterCount: texts.join("").replace(/\s/g, "").length };
  return () => jsonReply({ predictions: predictions.map((make) => make()), metadata });
};
