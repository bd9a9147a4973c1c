import * as z from "zod";
import { JSON_TYPE } from "../../core/reply.js";
import { asArray, asObject } from "../../protocols/common/lenient.js";
import { TapeError } from "../../support/errors.js";
import { validate } from "../../support/validate.js";
import { decodeStrictly, type HttpMessage, headerMapSchema, type ImportFormat, NO_GRPC } from "./exchange.js";
import { jsonTextOf } from "./yaml-data.js";

const bodyTypeSchema = z.enum(["json", "text", "binary", "none"]);

const messageSchema = z.object({
  headers: headerMapSchema,
  body: z.looseObject({ type: bodyTypeSchema }).optional(),
  // In TOML, JSON is held as its text.
  body_type: bodyTypeSchema.optional(),
  body_content: z.string().optional(),
});

const interactionSchema = z.object({
  request: messageSchema.extend({ method: z.string(), uri: z.string() }),
  response: messageSchema.extend({ status: z.coerce.number() }),
  recorded_at: z.string().nullish(),
});

function readMessage({
  headers,
  body,
  body_type,
  body_content,
}: z.output<typeof messageSchema>): HttpMessage {
  const type = body?.type ?? body_type;
  if (type && type !== "none" && body_content === undefined && !(body && "content" in body))
    throw new TapeError(`a body of the type ${type} has no content`);
  const text =
    body_content ?? (type === "json" ? jsonTextOf(body?.content, true) : String(body?.content ?? ""));
  return {
    headers: { ...(type === "json" && { "content-type": JSON_TYPE }), ...headers },
    body: type === "binary" ? decodeStrictly(text, "hex") : Buffer.from(text),
  };
}

/** Any value matched where cassetter had filtered one out, as it does with our plainest placeholder. */
function unfiltered({ headers, body }: HttpMessage): HttpMessage {
  return {
    headers,
    body: Buffer.from(
      body.toString("latin1").replace(/\[FILTERED\]|%5BFILTERED%5D/g, "[REDACTED]"),
      "latin1",
    ),
  };
}

export const cassetter: ImportFormat = {
  name: "cassetter",
  playsInOrder: true,
  isPytests: true,
  entriesOf({ interactions, grpc_interactions: calls, ws_interactions: sessions }) {
    const { response } = asObject(asArray(interactions)[0]);
    const { body, body_type } = asObject(response);
    const others = [
      ...(asArray(calls).length > 0 ? [new TapeError(NO_GRPC)] : []),
      ...(asArray(sessions).length > 0
        ? [new TapeError("it holds WebSocket sessions; record those again")]
        : []),
    ];
    const isOwn = others.length > 0 || bodyTypeSchema.safeParse(body_type ?? asObject(body).type).success;
    return isOwn ? [...asArray(interactions), ...others] : undefined;
  },
  read(entry) {
    if (entry instanceof TapeError) throw entry;
    const { request, response, recorded_at: recordedAt } = validate(interactionSchema, entry, "");
    return {
      method: request.method,
      url: request.uri.replace(/\[FILTERED\]|%5BFILTERED%5D/g, "[REDACTED]"),
      request: unfiltered(readMessage(request)),
      status: response.status,
      response: readMessage(response),
      recordedAt,
    };
  },
};
