import * as z from "zod";
import { TapeError } from "../../core/errors.js";
import { stringifyExact } from "../../core/json-text.js";
import { validate } from "../../core/validate.js";
import { contentSchema, headerMapSchema, type ImportFormat, type Message } from "./exchange.js";

const bodySchema = z.union(
  [
    contentSchema,
    z.object({ string: contentSchema.nullable() }).transform(({ string }) => string),
    // A pickled BytesIO: its content, then its position.
    z.object({ state: z.tuple([contentSchema], z.unknown()) }).transform(({ state }) => state[0]),
  ],
  { error: "must be text, binary, or { string }" },
);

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

function readMessage(message: z.output<typeof messageSchema>, side: string): Message {
  const { headers, body, content, parsed_body: parsed } = message;
  if (parsed !== undefined && parsed !== null) return { headers, body: Buffer.from(stringifyExact(parsed)) };
  return { headers, body: Buffer.from(validate(bodySchema, body ?? content ?? "", `${side}.body`) ?? "") };
}

export const vcrPy: ImportFormat = {
  name: "VCR.py",
  entriesOf({ interactions, requests, responses }) {
    if (Array.isArray(interactions)) return interactions;
    // A custom persister may keep the two lists that VCR.py hands it.
    if (!Array.isArray(requests) || !Array.isArray(responses)) return undefined;
    return requests.map((request, index) => ({ request, response: responses[index] }));
  },
  read(entry) {
    const { request, response } = validate(interactionSchema, entry, "");
    const status = response.status ?? response.status_code;
    if (status === undefined) throw new TapeError("response.status: is required");
    return {
      method: request.method,
      url: request.uri,
      request: readMessage(request, "request"),
      status,
      response: readMessage(response, "response"),
    };
  },
};
