import { Refusal } from "../../support/errors.js";
import { uuidFrom } from "../common/extra-fields.js";
import type { ShapeProblem } from "../common/shape-wording.js";
import type { Style } from "../protocol.js";
import { exceptionNamed } from "./exceptions.js";

const EXCEPTIONS: Record<number, string> = {
  401: "UnrecognizedClientException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  408: "ModelTimeoutException",
  424: "ModelErrorException",
  429: "ThrottlingException",
  503: "ServiceUnavailableException",
  529: "ServiceUnavailableException",
};
const NAMESPACE = "http://internal.amazon.com/coral/com.amazon.bedrock/";

export function invalid(message: string): Refusal {
  return new Refusal(400, message);
}

export function constraintRefusal({ field, issue }: ShapeProblem): Refusal {
  return invalid(
    `1 validation error detected: Value at '${field}' failed to satisfy constraint: ${issue.message}`,
  );
}

export const bedrockStyle: Style = {
  keyHeader: "authorization",
  overloadedStatus: 503,
  refusals: {
    missingKey: () =>
      new Refusal(403, "Missing Authentication Token", { type: "MissingAuthenticationTokenException" }),
    unknownModel: (_model, advice) => invalid(`The provided model identifier is invalid.${advice}`),
    contextOverflow: () => invalid("Input is too long for requested model."),
  },
  requestIdHeaders: (id) => ({ "x-amzn-requestid": uuidFrom(id) }),
  // The SDKs choose the class of the error, and whether to retry, by this header.
  error(status, message, { type }) {
    const usual = EXCEPTIONS[status] ?? (status < 500 ? "ValidationException" : "InternalServerException");
    const name = exceptionNamed(type)?.replace(/^./, (first) => first.toUpperCase()) ?? usual;
    return { body: { message }, headers: { "x-amzn-errortype": `${name}:${NAMESPACE}` } };
  },
  rateLimitHeaders: () => ({}),
  describeModel: (modelId) => ({ modelId }),
  listModels: (modelSummaries) => ({ modelSummaries }),
};
