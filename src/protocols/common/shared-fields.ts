// The names that most formats share, for the code that must also handle a request with no codec.
import { isObject, type JsonObject } from "../../core/json.js";
import { asObject, asString } from "./lenient.js";

export const MODEL_FIELD = "model";
export const STREAM_FIELD = "stream";
/** The fields of an answer whose text is JSON, in which a value needs that text's own escapes. */
export const JSON_TEXT_FIELD = /^(?:arguments|partial_json)$/;

/** The objects in which a frame may repeat a request's fields: each answer of a batch, or an event's whole response. */
export function echoingObjects(document: unknown): JsonObject[] {
  return (Array.isArray(document) ? document : [document, asObject(document).response]).filter(isObject);
}

/** What a body says went wrong, if it reports an error. */
export function errorMessageIn({ error }: JsonObject): string | undefined {
  return error ? (asString(error) ?? asString(asObject(error).message) ?? JSON.stringify(error)) : undefined;
}
