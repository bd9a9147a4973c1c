import * as z from "zod";
import { JSON_TYPE, jsonReply, plainReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import { ndjson } from "../../framing/ndjson.js";
import type { JsonObject } from "../../support/json.js";
import { checkModel } from "../admission.js";
import { asString } from "../common/lenient.js";
import { shapeCheck } from "../common/validation.js";
import type { Handler, HandlerContext } from "../protocol.js";
import { endingOf } from "./encode.js";
import type { Layout } from "./layout.js";
import { modelOf } from "./request.js";
import { DETAILS, MODIFIED_AT, shapeRefusal } from "./style.js";

/** The release that these answers were compared with. */
const VERSION = "0.24.0";
export const DIMENSIONS = 768;
const MOST_DIMENSIONS = 4096;
const MOST_INPUTS = 2048;
const CONTEXT_TOKENS = 131_072;

function knownModel(context: HandlerContext): string {
  // Older clients call it `name`.
  const model = modelOf({ model: context.body.model || context.body.name });
  checkModel(context, model);
  return model;
}

/** A request with no input only loads its model, or with a `keep_alive` of zero unloads it. */
export function load(layout: Layout): Handler {
  return (context) => {
    const head = { model: knownModel(context), created_at: MODIFIED_AT };
    const done_reason = /^"?0[a-z]*"?$/.test(JSON.stringify(context.body.keep_alive)) ? "unload" : "load";
    return () => jsonReply({ ...head, ...layout.write({}), done: true, done_reason });
  };
}

const checkEmbed = shapeCheck(
  () =>
    z.object({
      input: z
        .union(
          [z.string(), z.array(z.string()).max(MOST_INPUTS)],
          `expected a string, or up to ${MOST_INPUTS}`,
        )
        .nullish(),
      dimensions: z.int().min(0).max(MOST_DIMENSIONS).nullish(),
    }),
  shapeRefusal,
);

export const embed: Handler = (context) => {
  checkEmbed(context.body);
  const model = knownModel(context);
  const { input, dimensions } = context.body as { input?: string | string[]; dimensions?: number };
  const texts = input ? [input].flat() : [];
  if (texts.length === 0) return () => jsonReply({ model, embeddings: [] });
  const tokens = texts.reduce((sum, text) => sum + estimateTokens(text), 0);
  const { total_duration, load_duration, prompt_eval_count } = endingOf("stop", {
    input: tokens,
    output: 0,
    reasoning: 0,
  });
  return () => {
    const embeddings = texts.map((text) => [...context.embed(text, dimensions || DIMENSIONS)]);
    return jsonReply({ model, embeddings, total_duration, load_duration, prompt_eval_count });
  };
};

/** The older endpoint, for one text. */
export const embedOne: Handler = (context) => {
  knownModel(context);
  const text = asString(context.body.prompt);
  return () => jsonReply({ embedding: text ? [...context.embed(text, DIMENSIONS)] : [] });
};

export const show: Handler = (context) => {
  const model = knownModel(context);
  const body: JsonObject = {
    modelfile: `FROM ${model}\n`,
    parameters: "",
    template: "{{ .Prompt }}",
    details: DETAILS,
    model_info: {
      "general.architecture": DETAILS.family,
      "llama.context_length": CONTEXT_TOKENS,
      "llama.embedding_length": DIMENSIONS,
    },
    // Clients choose by these what to send.
    capabilities: /embed|minilm|bge/i.test(model)
      ? ["embedding"]
      : ["completion", "tools", "thinking", "vision"],
    modified_at: MODIFIED_AT,
  };
  return () => jsonReply(body);
};

/** Apps often pull their model as they start. One line serves as a stream and as a plain body. */
export const pull: Handler = (context) => {
  knownModel(context);
  const type = context.body.stream === false ? JSON_TYPE : ndjson.contentType;
  return () => plainReply(200, '{"status":"success"}\n', { "content-type": type });
};

export const running: Handler = () => () => jsonReply({ models: [] });
export const version: Handler = () => () => jsonReply({ version: VERSION });
export const greeting: Handler = () => () =>
  plainReply(200, "Ollama is running", { "content-type": "text/plain; charset=utf-8" });
