import { Refusal } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { Random } from "../core/random.js";
import { estimateTokens } from "../core/tokens.js";

// The limits in OpenAI's API reference.
const MOST_INPUTS = 2048;
const MOST_TOKENS_EACH = 8192;
const MOST_TOKENS_IN_ALL = 300_000;
const USUAL_DIMENSIONS = 1536;
const MOST_DIMENSIONS = 3072;

const SLOTS_PER_WORD = 16;
/** The weight of the part that is a text's own, beside 1 for its words: word order counts a little. */
const OWN_WEIGHT = 0.3;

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

function normalise(vector: Float32Array): Float32Array {
  let squares = 0;
  for (const value of vector) squares += value * value;
  const length = Math.sqrt(squares) || 1;
  return vector.map((value) => value / length);
}

/** Scripts that are written without spaces count a character as a word. */
function termsOf(input: Input): string[] {
  if (typeof input !== "string") return input.map(String);
  return input.toLowerCase().match(/[\u3040-\u9FFF]|(?:(?![\u3040-\u9FFF])[\p{L}\p{M}\p{N}])+/gu) ?? [];
}

/** Each word pushes on a few dimensions of its own, so texts that share words point the same way. */
function embed(input: Input, dimensions: number): Float32Array {
  const counts = new Map<string, number>();
  for (const term of termsOf(input)) counts.set(term, (counts.get(term) ?? 0) + 1);
  const shared = new Float32Array(dimensions);
  for (const [term, count] of counts) {
    const random = new Random(term);
    for (let slot = 0; slot < SLOTS_PER_WORD; slot++) {
      const index = random.integer(0, dimensions - 1);
      shared[index] = (shared[index] as number) + (random.next() - 0.5) * Math.sqrt(count);
    }
  }
  const random = new Random(JSON.stringify(input));
  const spread = OWN_WEIGHT * Math.sqrt(12 / dimensions);
  return normalise(normalise(shared).map((value) => value + (random.next() - 0.5) * spread));
}

export function embeddingsBody(request: JsonObject): string {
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
  const data = inputs.map((input, index) => {
    const vector = embed(input, dimensions);
    const embedding =
      encoding === "base64"
        ? Buffer.from(vector.buffer).toString("base64")
        : Array.from(vector, (value) => Math.round(value * 1e9) / 1e9);
    return { object: "embedding", index, embedding };
  });
  return JSON.stringify({
    object: "list",
    data,
    model,
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  });
}
