import { setImmediate as nextTurn } from "node:timers/promises";
import { Refusal } from "../../core/errors.js";
import { frameOf } from "../../core/frame.js";
import { type FrameChain, plainReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { checkFields, checkModel } from "../admission.js";
import { fieldsJson } from "../common/events.js";
import { shownLimitHeaders } from "../common/shown-limits.js";
import type { Handler } from "../protocol.js";

// The limits in OpenAI's API reference.
const MOST_INPUTS = 2048;
const MOST_TOKENS_EACH = 8192;
const MOST_TOKENS_IN_ALL = 300_000;
const USUAL_DIMENSIONS = 1536;
const MOST_DIMENSIONS = 3072;
const FIELDS = ["model", "input", "dimensions", "encoding_format", "user"];
/** A batch of vectors that takes a few milliseconds to make and write out. */
const NUMBERS_PER_BATCH = 25_000;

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

export const embeddings: Handler = (context) => {
  const { body: request, embed, provider, style } = context;
  const { model } = request;
  if (typeof model !== "string" || model === "") throw invalid("model", "expected the name of a model");
  checkModel(context, model);
  checkFields(context, request, FIELDS);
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
  const describe = (input: Input, index: number): string => {
    const vector = embed(input, dimensions);
    const embedding =
      encoding === "base64"
        ? Buffer.from(vector.buffer).toString("base64")
        : Array.from(vector, (value) => Math.round(value * 1e9) / 1e9);
    return JSON.stringify({ object: "embedding", index, embedding });
  };
  const closing = `],${fieldsJson({ model, usage: { prompt_tokens: tokens, total_tokens: tokens } })}}`;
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
