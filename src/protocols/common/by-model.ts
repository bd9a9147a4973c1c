import { isObject } from "../../support/json.js";
import type { Operation } from "../operation.js";

const PROMPT_FIELDS = ["messages", "message", "prompt", "input", "inputs", "contents"];

/** Whether a successful response is a model's answer. A model and a prompt say so in a format that is not known. */
export function isAnsweredByModel({ codec, action, model, body }: Operation): boolean {
  if (codec || action?.upgrade) return true;
  return model !== undefined && (action !== undefined || PROMPT_FIELDS.some((field) => field in body));
}

/** The ids by which a later request can refer to what this one said. `response` is how its response begins. */
export function threadsOf({ body: { conversation } }: Operation, response: string): string[] {
  const id = /"id":\s*"([\w-]{6,200})"/.exec(response)?.[1];
  return [id, isObject(conversation) ? conversation.id : conversation].filter(
    (one) => typeof one === "string",
  );
}

/** Whether a field of a request refers to such an id. */
export const REFERRING_FIELD = /^(?:conversation|id|\w*(?:_id|Id)s?)$/;
