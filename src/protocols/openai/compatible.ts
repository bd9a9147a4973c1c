// What hosts of OpenAI's formats have that OpenAI lacks.
import type { JsonObject } from "../../core/json.js";
import type { Codec } from "../codec.js";
import { withExtraFields } from "../common/extra-fields.js";
import { asString } from "../common/lenient.js";
import type { Protocol, Style } from "../protocol.js";
import { chatCodec } from "./chat/index.js";
import { checkOutline } from "./chat/shape.js";
import { openaiStyle } from "./style.js";

/** OpenAI's style, with a merge patch on its error body. */
function withErrorFields(patch: JsonObject): Style {
  return {
    ...openaiStyle,
    error(status, ...rest) {
      const { body } = openaiStyle.error(status, ...rest);
      return { body: withExtraFields(body, patch, () => ({ status })) };
    },
  };
}

export const outlineChatCodec: Codec = { ...chatCodec, validate: (request) => checkOutline(request) };

export const compatibleProtocol = {
  styles: {
    flat_error: withErrorFields({
      error: null,
      object: "error",
      message: "{error.message}",
      type: "{error.type}",
      param: "{error.param}",
      code: "{error.code}",
    }),
    text_error: withErrorFields({ code: "{error.type}", error: "{error.message}" }),
    detail_error: withErrorFields({ error: null, detail: "{error.message}" }),
    status_error: withErrorFields({ error: { type: null, param: null, code: "{status}" } }),
    bare_model_list: { ...openaiStyle, listModels: (models) => models as unknown as JsonObject },
  },
  codecs: {},
  endpoints: {
    // For a provider whose own checks are for another format.
    compatible_chat: [
      {
        method: "POST",
        style: openaiStyle,
        codec: outlineChatCodec,
      },
    ],
    // Fill-in-the-middle takes a prompt, and answers as Chat does.
    fim: [
      {
        method: "POST",
        codec: chatCodec,
        read: (body) => ({ ...body, messages: [{ role: "user", content: asString(body.prompt) }] }),
      },
    ],
  },
} satisfies Protocol;
