// What hosts of OpenAI's formats have that OpenAI lacks.

import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import { estimateTokens } from "../../core/tokens.js";
import type { JsonObject } from "../../support/json.js";
import type { Codec } from "../codec.js";
import { uuidFrom, withExtraFields } from "../common/extra-fields.js";
import { asString } from "../common/lenient.js";
import { refuse, shapeCheck } from "../common/validation.js";
import { vectorBase64, vectorNumbers } from "../common/vectors.js";
import type { Handler, Protocol, Style } from "../protocol.js";
import { chatCodec } from "./chat/index.js";
import { checkOutline } from "./chat/shape.js";
import { openaiStyle } from "./style.js";

const MOST_CHUNKS = 16_000;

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

/** A body from the profile, in which placeholders stand for the path's parameters and the request's fields. */
const fixed: Handler = ({ request: { path }, params, body, provider, newId }) => {
  const template = Object.entries(provider.dialect.fixedBodies).find(([part]) => path.includes(part))?.[1];
  return () =>
    jsonReply(withExtraFields({}, template ?? null, () => ({ ...body, ...params, uuid: uuidFrom(newId()) })));
};

const checkDocuments = shapeCheck(() =>
  z.object({
    inputs: z.array(z.array(z.string()).max(1000)).min(1).max(1000),
    output_dimension: z.int().min(1).max(2048).nullish(),
  }),
);

/** Embeds each chunk of each document. */
const chunkEmbeddings: Handler = ({ body, embed }) => {
  checkDocuments(body);
  const documents = body.inputs as string[][];
  if (documents.flat().length > MOST_CHUNKS)
    refuse("inputs", `a request may hold at most ${MOST_CHUNKS} chunks`);
  const encode = body.encoding_format === "base64" ? vectorBase64 : vectorNumbers;
  const describe = (chunk: string, index: number): JsonObject => ({
    object: "embedding",
    embedding: encode(embed(chunk, (body.output_dimension ?? 1024) as number)),
    index,
  });
  return () =>
    jsonReply({
      object: "list",
      data: documents.map((chunks, index) => ({ object: "list", data: chunks.map(describe), index })),
      model: body.model,
      usage: { total_tokens: estimateTokens(documents.flat().join("")) },
    });
};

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
    // An agent's id stands in the model's place.
    agent_chat: [{ method: "POST", codec: chatCodec, read: (body) => ({ model: body.agent_id, ...body }) }],
    fixed: ["GET", "POST"].map((method) => ({ method, handle: fixed })),
    chunk_embeddings: [{ method: "POST", handle: chunkEmbeddings }],
    warming: [{ method: "GET", isTelemetry: true, handle: fixed }],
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
