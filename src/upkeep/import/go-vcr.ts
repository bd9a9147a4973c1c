import * as z from "zod";
import { readGoDuration } from "../../core/clock.js";
import { asArray, asObject } from "../../protocols/common/lenient.js";
import { validate } from "../../support/validate.js";
import { contentSchema, headerMapSchema, type ImportFormat } from "./exchange.js";

const messageSchema = z.object({ headers: headerMapSchema, body: contentSchema.nullish() });

const interactionSchema = z.object({
  request: messageSchema.extend({ method: z.string(), url: z.string() }),
  response: messageSchema.extend({ code: z.coerce.number(), duration: z.unknown().optional() }),
});

export const goVcr: ImportFormat = {
  name: "go-vcr",
  playsInOrder: true,
  // It has VCR.py's top level, but other fields below.
  entriesOf({ interactions }) {
    const { request, response } = asObject(asArray(interactions)[0]);
    return "url" in asObject(request) && "code" in asObject(response) ? asArray(interactions) : undefined;
  },
  read(entry) {
    const { request, response } = validate(interactionSchema, entry, "");
    const total = readGoDuration(String(response.duration));
    return {
      method: request.method,
      url: request.url,
      request: { headers: request.headers, body: Buffer.from(request.body ?? "") },
      status: response.code,
      response: { headers: response.headers, body: Buffer.from(response.body ?? "") },
      times: total > 0 ? { headersAt: undefined, total } : undefined,
    };
  },
};
