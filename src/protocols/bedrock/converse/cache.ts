import type { JsonObject } from "../../../support/json.js";
import { cachePrefixes as messagesPrefixes } from "../../anthropic/messages/cache.js";
import type { Codec } from "../../codec.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { readContent } from "./prompt.js";

/** A `cachePoint` is a block of its own, where Anthropic marks the block before it. */
function marked(list: unknown, convert: (block: JsonObject) => JsonObject): JsonObject[] {
  const blocks = objectsIn(list);
  return blocks.flatMap((block, index) =>
    block.cachePoint ? [] : { ...convert(block), cache_control: blocks[index + 1]?.cachePoint },
  );
}

function asText(block: JsonObject): JsonObject {
  return { ...block, text: readContent(asObject(block.toolResult).content ?? [block]).text };
}

function asTool({ toolSpec }: JsonObject): JsonObject {
  const { inputSchema, ...tool } = asObject(toolSpec);
  return { ...tool, input_schema: asObject(inputSchema).json };
}

/** Cache points follow Anthropic's rules, whatever the model. */
export const cachePrefixes: NonNullable<Codec["cachePrefixes"]> = (request, prompt, model) => {
  const tools = marked(asObject(request.toolConfig).tools, asTool);
  const messages = objectsIn(request.messages).map(({ role, content }) => ({
    role,
    content: marked(content, asText),
  }));
  return messagesPrefixes({ tools, system: marked(request.system, asText), messages }, prompt, model);
};
