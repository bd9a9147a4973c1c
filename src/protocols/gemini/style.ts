import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import type { Style } from "../protocol.js";

/** The name of the gRPC code that each HTTP status stands for. */
const STATUS_NAMES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  408: "DEADLINE_EXCEEDED",
  409: "ABORTED",
  429: "RESOURCE_EXHAUSTED",
  499: "CANCELLED",
  500: "INTERNAL",
  501: "UNIMPLEMENTED",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};

export function errorBody(code: number, message: string, name?: string, details?: unknown[]): JsonObject {
  const status = name ?? STATUS_NAMES[code] ?? (code < 500 ? "INVALID_ARGUMENT" : "INTERNAL");
  return { error: { code, message, status, details } };
}

/** The HTTP status of a name such as `RESOURCE_EXHAUSTED`. */
export function statusNamed(name: string | undefined): number | undefined {
  const found = Object.entries(STATUS_NAMES).findLast(([, known]) => known === name);
  return found && Number(found[0]);
}

export function invalidField(path: string, reason: string): Refusal {
  return new Refusal(400, `* GenerateContentRequest.${path}: ${reason}\n`);
}

export function unknownName(name: string, path?: string, reason = "Cannot find field."): Refusal {
  const place = path ? ` at '${path}'` : "";
  return new Refusal(400, `Invalid JSON payload received. Unknown name "${name}"${place}: ${reason}`);
}

export const geminiStyle: Style = {
  keyHeader: "x-goog-api-key",
  uncountedParameters: ["key"],
  overloadedStatus: 503,
  requestIdHeaders: () => ({}),
  rateLimitHeaders: () => ({}),
  error(status, message, { type, headers }) {
    const wait = headers?.["retry-after"];
    const retry = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${wait}s` };
    // Errors of our own may carry a type in another API's words.
    const name = type && /^[A-Z_]+$/.test(type) ? type : undefined;
    return { body: errorBody(status, message, name, wait ? [retry] : undefined) };
  },
  describeModel: (id) => ({
    name: `models/${id}`,
    version: "001",
    displayName: id,
    supportedGenerationMethods: id.includes("embedding")
      ? ["embedContent", "countTokens"]
      : ["generateContent", "countTokens"],
  }),
  listModels: (models) => ({ models }),
  refusals: {
    missingKey: () =>
      new Refusal(
        403,
        "Method doesn't allow unregistered callers. Send any key, as 'x-goog-api-key: KEY' or '?key=KEY'.",
      ),
    unknownModel: (model, advice) =>
      new Refusal(404, `models/${model} is not found, or is not supported for this method.${advice}`),
    unknownField: (name) => unknownName(name),
    contextOverflow: ({ tokens, limit }) =>
      new Refusal(
        400,
        `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
      ),
  },
};

export const vertexStyle: Style = {
  ...geminiStyle,
  describeModel: (id) => ({ name: `publishers/google/models/${id}`, versionId: "default" }),
  listModels: (publisherModels) => ({ publisherModels }),
  refusals: {
    ...geminiStyle.refusals,
    missingKey: () => new Refusal(401, "Request is missing required authentication credential."),
  },
};
