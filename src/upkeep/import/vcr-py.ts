import * as z from "zod";
import { JSON_TYPE } from "../../core/reply.js";
import { asObject } from "../../protocols/common/lenient.js";
import { TapeError } from "../../support/errors.js";
import { isObject } from "../../support/json.js";
import { validate } from "../../support/validate.js";
import { contentSchema, type HttpMessage, headerMapSchema, type ImportFormat, NO_GRPC } from "./exchange.js";
import { jsonTextOf } from "./yaml-data.js";

const messageSchema = z.object({
  headers: headerMapSchema,
  body: z.unknown().optional(),
  /** Older versions wrote a response from httpx so. */
  content: z.unknown().optional(),
  /** Some serializers write a JSON body out as YAML. */
  parsed_body: z.unknown().optional(),
});

const interactionSchema = z.object({
  request: messageSchema.extend({ method: z.string(), uri: z.string() }),
  response: messageSchema.extend({
    status: z
      .union([z.number(), z.object({ code: z.coerce.number() }).transform(({ code }) => code)])
      .optional(),
    status_code: z.coerce.number().optional(),
  }),
});

const pickledSchema = z.object({ state: z.tuple([contentSchema], z.unknown()) });
const FORM_TYPE = "application/x-www-form-urlencoded";

const isContent = (value: unknown): value is string | Buffer =>
  typeof value === "string" || Buffer.isBuffer(value);

/** Text or bytes, or the data that a client gave its library to encode. */
function bodyOf({ headers, body, content, parsed_body: parsed }: z.output<typeof messageSchema>): unknown {
  if (typeof parsed === "string") {
    const isJsonText = /json/.test(headers["content-type"] ?? "") && !/^\s*[[{"]/.test(parsed);
    return isJsonText ? JSON.stringify(parsed) : parsed;
  }
  const given = parsed ?? body ?? content ?? "";
  if (parsed !== undefined && parsed !== null) return given;
  if (
    isObject(given) &&
    Object.keys(given).every((name) => name === "string" || name === "encoding") &&
    "string" in given
  )
    return given.string ?? "";
  // A pickled BytesIO: its content, then its position.
  return pickledSchema.safeParse(given).data?.state[0] ?? given;
}

/** With aiohttp, a mapping is stored for JSON and for a form alike, and no header says which it was. */
function readMessage(message: z.output<typeof messageSchema>): [HttpMessage, ...HttpMessage[]] {
  const { headers } = message;
  const body = bodyOf(message);
  if (isContent(body)) return [{ headers, body: Buffer.from(body) }];
  const json = { headers: { "content-type": JSON_TYPE, ...headers }, body: Buffer.from(jsonTextOf(body)) };
  const fields = Object.entries(isObject(body) ? body : {}).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value] as const),
  );
  if (
    fields.length === 0 ||
    fields.some(([, value]) => typeof value === "object" || typeof value === "boolean")
  )
    return [json];
  const pairs = fields.map(([name, value]): [string, string] => [name, String(value)]);
  const form = {
    headers: { "content-type": FORM_TYPE, ...headers },
    body: Buffer.from(String(new URLSearchParams(pairs))),
  };
  if (headers["content-type"]) return [headers["content-type"].startsWith(FORM_TYPE) ? form : json];
  return message.parsed_body ? [json] : [json, form];
}

export const vcrPy: ImportFormat = {
  name: "VCR.py",
  playsInOrder: true,
  isPytests: true,
  entriesOf({ interactions, requests, responses }) {
    if (Array.isArray(interactions)) return interactions;
    // A custom persister may keep the two lists that VCR.py hands it.
    if (!Array.isArray(requests) || !Array.isArray(responses)) return undefined;
    return requests.map((request, index) => ({ request, response: responses[index] }));
  },
  read(entry) {
    // A suite that records gRPC calls itself keeps their messages as raw bytes, with no URL.
    if (Object.values(asObject(entry)).some((side) => "raw" in asObject(side))) throw new TapeError(NO_GRPC);
    const { request, response } = validate(interactionSchema, entry, "");
    const status = response.status ?? response.status_code;
    if (status === undefined) throw new TapeError("response.status: is required");
    const [answer] = readMessage(response);
    return readMessage(request).map((sent) => ({
      method: request.method,
      url: request.uri,
      request: sent,
      status,
      response: answer,
    }));
  },
};
