import { setImmediate as nextTurn } from "node:timers/promises";
import { frameOf } from "../../core/frame.js";
import { type FrameChain, plainReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { Random } from "../../support/random.js";
import { checkFields, checkModel, type Policy } from "../admission.js";
import { fieldsJson } from "../common/events.js";
import { answerValues, withExtraFields } from "../common/extra-fields.js";
import { documentText } from "../common/relevance.js";
import { shownLimitHeaders } from "../common/shown-limits.js";
import { refuse } from "../common/validation.js";
import { VECTOR_TYPES, type VectorType, vectorBase64, vectorNumbers } from "../common/vectors.js";
import type { Handler } from "../protocol.js";

// The limits in OpenAI's API reference.
const MOST_INPUTS = 2048;
const MOST_TOKENS_EACH = 8192;
const MOST_TOKENS_IN_ALL = 300_000;
const USUAL_DIMENSIONS = 1536;
const MOST_DIMENSIONS = 3072;
/** Among the compatible hosts. */
const MOST_LENIENT = { dimensions: 8192, tokensEach: 128_000 };
const FIELDS = ["model", "input", "dimensions", "encoding_format", "user"];
/** A batch of vectors that takes a few milliseconds to make and write out. */
const NUMBERS_PER_BATCH = 25_000;

type Input = string | number[];

function isTokenList(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((token) => Number.isSafeInteger(token) && token >= 0);
}

function tokensIn(input: Input): number {
  return typeof input === "string" ? estimateTokens(input) : input.length;
}

function readInputs(request: JsonObject, { lenient }: Policy): Input[] {
  const given = lenient ? (request.input ?? request.inputs) : request.input;
  const most = lenient ? MOST_LENIENT.tokensEach : MOST_TOKENS_EACH;
  const isBatch = Array.isArray(given) && !isTokenList(given);
  const inputs: unknown[] = isBatch ? given : [given];
  if (inputs.length > MOST_INPUTS) refuse("input", `an array may hold at most ${MOST_INPUTS} inputs`);
  return inputs.map((item, index) => {
    // An input with images counts by its texts and links.
    const input = lenient && isObject(item) ? documentText(item).slice(0, MOST_TOKENS_EACH) : item;
    const param = isBatch ? `input[${index}]` : "input";
    if (typeof input !== "string" && !isTokenList(input)) {
      refuse(param, "expected a string or an array of tokens");
    }
    if (Array.isArray(input) !== Array.isArray(inputs[0]))
      refuse(param, "strings and token arrays cannot be mixed");
    if (input.length === 0) refuse(param, "it cannot be empty");
    if (tokensIn(input) > most) {
      refuse(param, `the maximum context length is ${most} tokens, but it has ${tokensIn(input)}`);
    }
    return input;
  });
}

function readDimensions(request: JsonObject, model: string, { lenient, dialect }: Policy): number {
  const given = request.dimensions ?? (lenient ? request.output_dimension : undefined);
  const usual = model.endsWith("text-embedding-3-large") ? MOST_DIMENSIONS : USUAL_DIMENSIONS;
  if (given === undefined || given === null) return dialect.embeddingDimensions ?? usual;
  if (model === "text-embedding-ada-002") refuse("dimensions", "this model does not support it");
  const ownMost = model === "text-embedding-3-small" ? USUAL_DIMENSIONS : MOST_DIMENSIONS;
  const most = lenient ? MOST_LENIENT.dimensions : ownMost;
  if (typeof given === "number" && Number.isInteger(given) && given >= 1 && given <= most) return given;
  refuse("dimensions", `expected an integer from 1 to ${most}`);
}

/** Compatible hosts also quantize, as `output_dtype` or the end of `encoding_format` says. */
function readEncoding(request: JsonObject, { lenient, dialect }: Policy): (vector: Float32Array) => unknown {
  const encoding = String(request.encoding_format ?? dialect.embeddingEncoding);
  const [form, suffix] = lenient ? encoding.split("_") : [encoding];
  if (form !== "float" && form !== "base64") refuse("encoding_format", "expected 'float' or 'base64'");
  const type = (suffix ?? ((lenient && request.output_dtype) || "float")) as VectorType;
  if (!VECTOR_TYPES.includes(type))
    refuse(suffix ? "encoding_format" : "output_dtype", `expected one of ${VECTOR_TYPES.join(", ")}`);
  return (vector) => (form === "base64" ? vectorBase64 : vectorNumbers)(vector, type);
}

export const embeddings: Handler = (context) => {
  const { body: request, embed, provider, style } = context;
  const { model } = request;
  if (typeof model !== "string" || model === "") refuse("model", "expected the name of a model");
  checkModel(context, model);
  checkFields(context, request, FIELDS);
  const inputs = readInputs(request, provider);
  const dimensions = readDimensions(request, model, provider);
  const encode = readEncoding(request, provider);
  const tokens = inputs.reduce((sum, input) => sum + tokensIn(input), 0);
  if (tokens > MOST_TOKENS_IN_ALL) {
    refuse("input", `a request may hold at most ${MOST_TOKENS_IN_ALL} tokens, but it has ${tokens}`);
  }
  const describe = (input: Input, index: number): string =>
    JSON.stringify({ object: "embedding", index, embedding: encode(embed(input, dimensions)) });
  const fields = withExtraFields(
    { model, usage: { prompt_tokens: tokens, total_tokens: tokens } },
    provider.dialect.embeddingFields,
    () => answerValues(new Random(inputs).id(), { input: tokens, output: 0, reasoning: 0 }),
  );
  const closing = `],${fieldsJson(fields)}}`;
  const perBatch = Math.ceil(NUMBERS_PER_BATCH / Math.max(dimensions, USUAL_DIMENSIONS));
  // Each batch waits its turn, so that a large request does not hold up the others.
  const chainFrom = (start: number): FrameChain => {
    const end = start + perBatch;
    const data = inputs.slice(start, end).map((input, offset) => describe(input, start + offset));
    const text = (start === 0 ? '{"object":"list","data":[' : ",") + data.join(",");
    if (end >= inputs.length) return { frames: [frameOf(0, text + closing)], ending: "finish" };
    return { frames: [frameOf(0, text)], next: () => nextTurn().then(() => chainFrom(end)) };
  };
  return () => ({ ...plainReply(200, "", shownLimitHeaders(provider, style, tokens)), body: chainFrom(0) });
};
