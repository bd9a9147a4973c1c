import type { JsonObject } from "../../support/json.js";
import { asObject, objectsIn } from "../common/lenient.js";

/** What a response, or one line of a stream, says. */
export interface Output {
  readonly text?: unknown;
  readonly thinking?: unknown;
  readonly calls?: readonly JsonObject[];
}

/** Chat and generate differ only in where a response has its output. */
export interface Layout {
  read(body: JsonObject): Output;
  write(output: Output): JsonObject;
}

export const CHAT: Layout = {
  read({ message }) {
    const { content, thinking, tool_calls } = asObject(message);
    return { text: content, thinking, calls: objectsIn(tool_calls) };
  },
  write: ({ text = "", thinking, calls }) => ({
    message: { role: "assistant", content: text, thinking, tool_calls: calls?.length ? calls : undefined },
  }),
};

export const GENERATE: Layout = {
  read: ({ response, thinking }) => ({ text: response, thinking }),
  write: ({ text = "", thinking }) => ({ response: text, thinking }),
};
