import * as z from "zod";
import type { CitableDocument, Prompt } from "../../core/prompt.js";
import type { JsonObject } from "../../support/json.js";
import { asArray, asObject, asString } from "../common/lenient.js";
import { readStop } from "../common/prompt.js";
import { documentText } from "../common/relevance.js";
import { anyObject, between, shapeCheck, textOrList } from "../common/validation.js";
import { readPrompt as readChatPrompt } from "../openai/chat/prompt.js";
import { shapeRefusal } from "./style.js";

export const checkShape = shapeCheck(() => {
  const role = z.enum(["system", "user", "assistant", "tool"]);
  return z.object({
    model: z.string().min(1),
    messages: z.array(z.object({ role, content: textOrList(anyObject()).nullish() })).min(1),
    tools: z.array(z.object({ function: z.object({ name: z.string().min(1) }) })).nullish(),
    tool_choice: z.enum(["REQUIRED", "NONE"]).nullish(),
    documents: z.array(z.union([z.string(), anyObject()])).nullish(),
    response_format: z.object({ type: z.enum(["text", "json_object"]) }).nullish(),
    max_tokens: z.int().min(0).nullish(),
    p: between(0, 1),
  });
}, shapeRefusal);

/** A document of the request, as a citation shows it. */
export function documentAt(request: JsonObject, index: number): JsonObject {
  const given = asArray(request.documents)[index];
  const { id = `doc:${index}`, data = given } = asObject(given);
  return { id, ...(typeof data === "string" ? { content: data } : asObject(data)) };
}

function citable({ id: _id, title, ...fields }: JsonObject): CitableDocument {
  return { title: asString(title), text: documentText(fields.text ?? fields) };
}

/** Its messages and tools are those of OpenAI's Chat. */
export function readPrompt(request: JsonObject): Prompt {
  const { type, json_schema, schema = json_schema } = asObject(request.response_format);
  const documents = asArray(request.documents).map((_, index) => citable(documentAt(request, index)));
  const prompt = readChatPrompt({ ...request, tool_choice: asString(request.tool_choice)?.toLowerCase() });
  return {
    ...prompt,
    fileBytes: documents.reduce((sum, { text }) => sum + Buffer.byteLength(text), prompt.fileBytes),
    documents: asObject(request.citation_options).mode === "OFF" ? undefined : documents,
    json:
      type === "json_object"
        ? { schema: schema ?? undefined, param: "response_format.json_schema" }
        : undefined,
    stop: readStop(request.stop_sequences),
    choices: 1,
  };
}
