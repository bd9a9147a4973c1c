import { CREATED_BASE } from "../../core/answer.js";
import { Refusal } from "../../support/errors.js";
import { Random } from "../../support/random.js";
import type { ShapeProblem } from "../common/shape-wording.js";
import { isoTime } from "../common/time.js";
import { openaiStyle } from "../openai/style.js";
import type { Style } from "../protocol.js";

export const MODIFIED_AT = isoTime(CREATED_BASE);

/** Every model is described as the same middle-sized one. */
export const DETAILS = {
  parent_model: "",
  format: "gguf",
  family: "llama",
  families: ["llama"],
  parameter_size: "3.2B",
  quantization_level: "Q4_K_M",
};

const noHeaders = (): Record<string, string> => ({});

export function shapeRefusal({ field, issue }: ShapeProblem): Refusal {
  return new Refusal(400, `${field}: ${issue.message}`);
}

export const ollamaStyle: Style = {
  keyHeader: "authorization",
  overloadedStatus: 503,
  refusals: { unknownModel: (model, advice) => new Refusal(404, `model '${model}' not found.${advice}`) },
  requestIdHeaders: noHeaders,
  error: (_status, message) => ({ body: { error: message } }),
  rateLimitHeaders: noHeaders,
  describeModel: (name) => ({
    name,
    model: name,
    modified_at: MODIFIED_AT,
    size: 2_000_000_000,
    digest: new Random(name).hex(64),
    details: DETAILS,
  }),
  listModels: (models) => ({ models }),
};

const TYPES: Record<number, string> = { 400: "invalid_request_error", 404: "not_found_error" };

/** Under `/v1`, where the client is OpenAI's. */
export const compatibleStyle: Style = {
  ...ollamaStyle,
  error: (status, message, { type = TYPES[status] ?? "api_error", code = null }) => ({
    body: { error: { message, type, param: null, code } },
  }),
  describeModel: (id, provider) => ({ ...openaiStyle.describeModel(id, provider), owned_by: "library" }),
  listModels: openaiStyle.listModels,
};
