import { Refusal } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { plainReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import type { Handler } from "../protocol.js";

// The limits in OpenAI's API reference.
const MOST_INPUTS = 2048;
const MOST_TOKENS_EACH = 8192;
const MOST_TOKENS_IN_ALL = 300_000;
const USUAL_DIMENSIONS = 1536;
const MOST_DIMENSIONS = 3072;

type Input = string | number[];

function invalid(param: string, problem: string): Refusal {
  return new Refusal(400, `Invalid '${param}': ${problem}.`, { param });
}

function isTokenList(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((token) => Number.isSafeInteger(token) && token >= 0);
}

function tokensIn(input: Input): number {
  return typeof input === "string" ? estimateTokens(input) : input.length;
}

function readInputs(given: unknown): Input[] {
  const isBatch = Array.isArray(given) && !isTokenList(given);
  const inputs: unknown[] = isBatch ? given : [given];
  if (inputs.length > MOST_INPUTS) throw invalid("input", `an array may hold at most ${MOST_INPUTS} inputs`);
  return inputs.map((input, index) => {
    const param = isBatch ? `input[${index}]` : "input";
    if (typeof input !== "string" && !isTokenList(input)) {
      throw invalid(param, "expected a string or an array of tokens");
    }
    if (typeof input !== typeof inputs[0]) throw invalid(param, "strings and token arrays cannot be mixed");
    if (input.length === 0) throw invalid(param, "it cannot be empty");
    if (tokensIn(input) > MOST_TOKENS_EACH) {
      throw invalid(
        param,
        `the maximum context length is ${MOST_TOKENS_EACH} tokens, but it has ${tokensIn(input)}`,
      );
    }
    return input;
  });
}

function readDimensions(given: unknown, model: string): number {
  const usual = model === "text-embedding-3-large" ? MOST_DIMENSIONS : USUAL_DIMENSIONS;
  if (given === undefined || given === null) return usual;
  if (model === "text-embedding-ada-002") throw invalid("dimensions", "this model does not support it");
  const most = model === "text-embedding-3-small" ? USUAL_DIMENSIONS : MOST_DIMENSIONS;
  if (typeof given === "number" && Number.isInteger(given) && given >= 1 && given <= most) return given;
  throw invalid("dimensions", `expected an integer from 1 to ${most}`);
}

export const embeddings: Handler = ({ body: request, embed }) => {
  const { model } = request;
  if (typeof model !== "string" || model === "") throw invalid("model", "expected the name of a model");
  const inputs = readInputs(request.input);
  const dimensions = readDimensions(request.dimensions, model);
  const encoding = request.encoding_format ?? "float";
  if (encoding !== "float" && encoding !== "base64") {
    throw invalid("encoding_format", "expected 'float' or 'base64'");
  }
  const tokens = inputs.reduce((sum, input) => sum + tokensIn(input), 0);
  if (tokens > MOST_TOKENS_IN_ALL) {
    throw invalid("input", `a request may hold at most ${MOST_TOKENS_IN_ALL} tokens, but it has ${tokens}`);
  }
  const describe = (input: Input, index: number): JsonObject => {
    const vector = embed(input, dimensions);
    const embedding =
      encoding === "base64"
        ? Buffer.from(vector.buffer).toString("base64")
        : Array.from(vector, (value) => Math.round(value * 1e9) / 1e9);
    return { object: "embedding", index, embedding };
  };
  const usage = { prompt_tokens: tokens, total_tokens: tokens };
  return () => plainReply(200, JSON.stringify({ object: "list", data: inputs.map(describe), model, usage }));
};
