import * as z from "zod";
import { validate } from "../../support/validate.js";
import {
  contentSchema,
  decodeStrictly,
  type HttpMessage,
  headerMapSchema,
  type ImportFormat,
} from "./exchange.js";

const messageSchema = z.object({
  headers: headerMapSchema,
  body: z
    .union([
      contentSchema.transform((string) => ({ string, base64_string: undefined })),
      z.object({ string: contentSchema.nullish(), base64_string: z.string().nullish() }),
    ])
    .nullish(),
});

const interactionSchema = z.object({
  request: messageSchema.extend({ method: z.string(), uri: z.string() }),
  response: messageSchema.extend({ status: z.object({ code: z.coerce.number() }) }),
  recorded_at: z.string().nullish(),
});

function readMessage({ headers, body }: z.output<typeof messageSchema>): HttpMessage {
  const encoded = body?.base64_string;
  return { headers, body: encoded ? decodeStrictly(encoded, "base64") : Buffer.from(body?.string ?? "") };
}

export const rubyVcr: ImportFormat = {
  name: "Ruby VCR",
  playsInOrder: true,
  entriesOf: ({ http_interactions: entries }) => (Array.isArray(entries) ? entries : undefined),
  read(entry) {
    const { request, response, recorded_at: recordedAt } = validate(interactionSchema, entry, "");
    return {
      // It may be written as a Ruby symbol.
      method: request.method.replace(/^:/, ""),
      url: request.uri,
      request: readMessage(request),
      status: response.status.code,
      response: readMessage(response),
      recordedAt,
    };
  },
};
