import type { JsonObject } from "../../../support/json.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { quotable } from "../../common/shape-wording.js";
import { reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";
import { isImageUrl } from "../checks/shared.js";

/** Every tool call is answered by the messages that come next, and every result answers one. */
export function checkOrder(messages: readonly JsonObject[]): void {
  let calls: readonly unknown[] = [];
  let unanswered = new Set<unknown>();
  const closeRound = (param: string): void => {
    if (unanswered.size === 0) return;
    reject(
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${Array.from(unanswered, quotable).join(", ")}`,
      param,
    );
  };
  for (const [index, { role, content, tool_calls, tool_call_id: id }] of messages.entries()) {
    if (content == null && role !== "assistant" && role !== "function") refuseNull(index);
    if (role !== "tool") {
      if (calls.length > 0) closeRound(`messages.[${index}].role`);
      calls = objectsIn(tool_calls).map((call) => call.id);
      if (calls.length > 0) unanswered = new Set(calls);
    } else if (calls.length === 0) {
      // The spelling is OpenAI's.
      const message =
        "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.";
      reject(`Invalid parameter: ${message}`, `messages.[${index}].role`);
    } else if (!unanswered.delete(id) && !calls.includes(id)) {
      const message = `'tool_call_id' of '${id}' not found in 'tool_calls' of previous message.`;
      reject(`Invalid parameter: ${message}`, `messages.[${index}].tool_call_id`);
    }
  }
  closeRound("messages");
}

function refuseNull(index: number): never {
  reject("Invalid value for 'content': expected a string, got null.", `messages.[${index}].content`);
}

/** Each part is in a role that may hold it, and is of a kind that the model takes. */
export function checkContent(messages: readonly JsonObject[], model: ModelFacts | undefined): void {
  for (const [index, message] of messages.entries()) {
    const { role, content, tool_calls, function_call, refusal, audio } = message;
    if (role === "assistant" && (content ?? tool_calls ?? function_call ?? refusal ?? audio) == null)
      refuseNull(index);
    if (!Array.isArray(content)) continue;
    const param = `messages[${index}]`;
    for (const [position, { type, image_url }] of objectsIn(content).entries()) {
      if (type === "input_audio" && lacks(model, "audio")) {
        reject(
          `Invalid '${param}'. Content blocks are expected to be either text or image_url type.`,
          param,
          "invalid_value",
        );
      }
      if (type !== "image_url") continue;
      if (role !== "user") {
        const rule = `Image URLs are only allowed for messages with role 'user', but this message with role '${role}' contains an image URL.`;
        reject(`Invalid '${param}'. ${rule}`, param, "invalid_value");
      }
      if (lacks(model, "images")) {
        const where = `messages.[${index}].content.[${position}].type`;
        reject("Invalid content type. image_url is only supported by certain models.", where);
      }
      const { url } = asObject(image_url);
      if (isImageUrl(url)) continue;
      if (String(url).startsWith("data:")) {
        reject("Invalid MIME type. Only image types are supported.", undefined, "invalid_image_format");
      }
      reject("Failed to download file. File URL is invalid.", undefined, "invalid_image_url");
    }
  }
}
