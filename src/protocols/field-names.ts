// What the formats' fields are for, by their names alone, for code that reads a body with no codec.
import { isObject, type JsonObject } from "../support/json.js";
import { asObject, asString } from "./common/lenient.js";

/**
 * The fields, in any API that we know, that say what is asked and not how to answer it, besides a format's
 * own messages. Some hold the text, and some name one that the provider keeps.
 */
export const QUESTION_FIELDS: ReadonlySet<unknown> = new Set([
  "cachedContent",
  "cached_content",
  "container",
  "content",
  "contents",
  "context",
  "conversation",
  "documents",
  "images",
  "input",
  "inputText",
  "instances",
  "messages",
  "prediction",
  "previous_response_id",
  "prompt",
  "promptVariables",
  "query",
  "requests",
  "suffix",
  "texts",
]);

/** The model or the caller chooses the names inside these. */
export const FREE_FORM_FIELD =
  /^(?:input|arguments|args|parsed|parameters|input_schema|schema|metadata|top_logprobs)$/;
/** These pad a chunk, and come and go with its length. */
export const PADDING_FIELD = /^(?:obfuscation|p)$/;
export const FINISH_FIELD = /^(?:finish|stop|done|block)_?reason$/i;
export const HEARTBEAT_EVENT = /^(?:ping|keep[-_]?alive|heartbeat)$/;
/** In an event's JSON: the start of the output that it delivers. */
export const OUTPUT_IN_EVENT =
  /"(?:content|delta|text|arguments|partial_json|thinking|reasoning\w*|refusal)": ?"((?:[^"\\]|\\.){1,40})/;
/** Its text is JSON, in which a value needs that text's own escapes. */
export const JSON_TEXT_FIELD = /^(?:arguments|partial_json)$/;
/** A browser sends its key in a subprotocol that begins so. */
export const KEY_SUBPROTOCOL = /^openai-insecure-api-key\./;
/** What an SDK's base URL holds of a path: all before a known endpoint, or else up to a version. Anthropic's adds /v1 itself. */
export const BASE_PATH =
  /^.*?(?=\/(?:v1\/messages(?:\/count_tokens)?|chat\/completions|completions|responses|embeddings)$)|^.*?\/v\d+(?=\/)/;
export const MODEL_FIELD = "model";
export const STREAM_FIELD = "stream";

/** The objects in which a frame may repeat a request's fields: each answer of a batch, or an event's whole response. */
export function echoingObjects(document: unknown): JsonObject[] {
  return (Array.isArray(document) ? document : [document, asObject(document).response]).filter(isObject);
}

/** What a body says went wrong, if it reports an error. */
export function errorMessageIn({ error }: JsonObject): string | undefined {
  return error ? (asString(error) ?? asString(asObject(error).message) ?? JSON.stringify(error)) : undefined;
}
