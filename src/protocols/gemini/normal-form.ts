import { isObject, type JsonObject, mapValues } from "../../support/json.js";
import { asList, eachOf, objectOf, type Respell, type Spelling } from "../common/spelling.js";
import { fieldsOf, numberOf } from "./fields.js";

/** Only the API's own objects have two spellings for a name. Those inside arguments and results are the user's. */
function messageOf(spelling: Spelling = {}): Respell {
  const respell = objectOf(spelling);
  return (value) => (isObject(value) ? respell(fieldsOf(value)) : value);
}

function repeated(respell: Respell): Respell {
  const each = eachOf(respell);
  return (value) => each(asList(value));
}

const plain = messageOf();

const schema: Respell = messageOf({
  fields: {
    type: (type) => (typeof type === "string" ? type.toUpperCase() : type),
    items: (value) => schema(value),
    anyOf: eachOf((value) => schema(value)),
    properties: (value) => (isObject(value) ? mapValues(value, schema) : value),
  },
});

const parts = repeated(
  messageOf({
    defaults: { thought: false },
    fields: { inlineData: plain, fileData: plain, functionCall: plain, functionResponse: plain },
  }),
);

const contents = repeated(messageOf({ defaults: { role: "user" }, fields: { parts } }));
const isBareText = (part: unknown): part is { text: string } =>
  isObject(part) && typeof part.text === "string" && Object.keys(part).length === 1;
const isModels = (content: unknown): content is { parts: unknown[] } =>
  isObject(content) && content.role === "model" && Array.isArray(content.parts);

/** The SDKs send a streamed answer back as one entry for each chunk, cut wherever the stream was. */
function withAnswersJoined(list: unknown): unknown {
  if (!Array.isArray(list)) return list;
  const joined: unknown[] = [];
  for (const content of list) {
    if (!isModels(content)) {
      joined.push(content);
      continue;
    }
    if (!isModels(joined.at(-1))) joined.push({ ...content, parts: [] });
    const all = (joined.at(-1) as { parts: unknown[] }).parts;
    for (const part of content.parts) {
      const last = all.at(-1);
      if (isBareText(part) && isBareText(last)) all[all.length - 1] = { text: last.text + part.text };
      else if (!isBareText(part) || part.text !== "") all.push(part);
    }
  }
  return joined;
}

const numbers = ["temperature", "topP", "topK", "maxOutputTokens", "candidateCount", "seed"];

export const normalForm = messageOf({
  defaults: { generationConfig: {}, safetySettings: [], tools: [], toolConfig: {} },
  fields: {
    contents: (value) => withAnswersJoined(contents(value)),
    systemInstruction: messageOf({ fields: { role: () => undefined, parts } }),
    tools: repeated(
      messageOf({
        fields: { functionDeclarations: repeated(messageOf({ fields: { parameters: schema } })) },
      }),
    ),
    toolConfig: messageOf({
      defaults: { functionCallingConfig: {} },
      fields: { functionCallingConfig: messageOf({ defaults: { mode: "AUTO" } }) },
    }),
    safetySettings: repeated(plain),
    generationConfig: messageOf({
      defaults: { candidateCount: 1, stopSequences: [], responseMimeType: "text/plain" },
      fields: {
        ...Object.fromEntries(numbers.map((name) => [name, numberOf])),
        thinkingConfig: plain,
        responseSchema: schema,
      },
    }),
  },
}) as (body: JsonObject) => JsonObject;
