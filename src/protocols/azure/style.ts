import { Refusal } from "../../support/errors.js";
import { uuidFrom } from "../common/extra-fields.js";
import { openaiStyle } from "../openai/style.js";
import type { Style } from "../protocol.js";
import { FILTERED } from "./filters.js";

/** The errors that Azure's gateway writes itself. They have only a code and a message. */
const GATEWAY_CODES: Record<number, string> = { 401: "401", 403: "403", 404: "404", 429: "RateLimitReached" };

export const azureStyle: Style = {
  ...openaiStyle,
  keyHeader: "api-key",
  requestIdHeaders(id) {
    const uuid = uuidFrom(id);
    return { "apim-request-id": uuid, "x-request-id": uuid };
  },
  error(status, message, details, id) {
    const { code = GATEWAY_CODES[status] } = details;
    if (code === "content_filter") {
      const innererror = { code: "ResponsibleAIPolicyViolation", content_filter_result: FILTERED };
      return { body: { error: { message, type: null, param: "prompt", code, status, innererror } } };
    }
    const isGateway = status in GATEWAY_CODES && !details.type;
    return isGateway
      ? { body: { error: { code, message } } }
      : openaiStyle.error(status, message, details, id);
  },
  rateLimitHeaders: ({ kind, limit, remaining }) => ({
    [`x-ratelimit-limit-${kind}`]: String(limit),
    [`x-ratelimit-remaining-${kind}`]: String(remaining),
  }),
  refusals: {
    missingKey: () =>
      new Refusal(401, "Access denied due to missing subscription key. Send any key, as 'api-key: KEY'."),
    unknownModel: (model, advice) =>
      new Refusal(404, `The API deployment \`${model}\` for this resource does not exist.${advice}`, {
        code: "DeploymentNotFound",
      }),
  },
};
