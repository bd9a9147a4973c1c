import { STATUS_CODES } from "node:http";
import * as z from "zod";
import type { HeaderMap, Reply } from "../../core/reply.js";
import { bodySchema, headersSchema, lowerCased, writtenReply } from "../../core/written-reply.js";
import { errorReply } from "../../protocols/error-reply.js";
import type { Style } from "../../protocols/protocol.js";
import type { RefusalDetails } from "../../support/errors.js";
import { always, duration, wholeFault, wholeSchema } from "../kind.js";

const BODILESS = [204, 205, 304];

const MESSAGES: Record<number, string> = {
  400: "The request could not be processed.",
  401: "Incorrect API key provided.",
  402: "Your credit balance is too low.",
  403: "Your API key does not have permission to use this resource.",
  404: "The requested resource could not be found.",
  408: "Request timed out.",
  413: "Request exceeds the maximum allowed number of bytes.",
  429: "Rate limit reached for requests. Please try again later.",
  500: "The server had an error while processing your request.",
  503: "The server is overloaded. Please try again later.",
  504: "Request timed out.",
  529: "Overloaded",
};

const GATEWAY_PAGES: Record<number, string> = {
  502: "Bad gateway",
  520: "Web server is returning an unknown error",
  524: "A timeout occurred",
};

export const status = wholeFault({
  schema: () =>
    wholeSchema("status", "Answers with an HTTP error, such as a 429, in place of the reply.", {
      status: z
        .int()
        .min(200)
        .max(599)
        .refine((code) => !BODILESS.includes(code), `${BODILESS.join(", ")} cannot carry an error`)
        .optional()
        .describe("The HTTP status. Default: 500."),
      retryAfterMs: duration()
        .optional()
        .describe("Sets retry-after-ms, and retry-after in whole seconds. Default: neither is sent."),
      message: z
        .string()
        .optional()
        .describe("What the error says. Default: the usual message for the status."),
      code: z
        .string()
        .min(1)
        .optional()
        .describe("The error's `code`, such as content_filter. Default: the usual one for the status."),
      body: bodySchema().optional().describe("Text or JSON to send. Default: the provider's own error."),
      headers: headersSchema().optional().describe("Headers to add or replace. Default: none."),
    }),
  stage: "replace",
  withholds: always,
  apply(
    _reply,
    { operation, reached },
    { status: httpStatus = 500, retryAfterMs, message, code, body, headers },
  ) {
    const retry = retryHeaders(retryAfterMs);
    const reply =
      body === undefined
        ? usualReply(operation.style, httpStatus, message, { code, headers: retry })
        : writtenReply(httpStatus, body);
    return {
      ...reply,
      headers: { ...reply.headers, ...retry, ...lowerCased(headers) },
      headMarkers: [{ reached }],
    };
  },
});

function usualReply(style: Style, code: number, message: string | undefined, details: RefusalDetails): Reply {
  const title = GATEWAY_PAGES[code];
  if (!title || message !== undefined || details.code) {
    return errorReply(
      style,
      code,
      message ?? MESSAGES[code] ?? STATUS_CODES[code] ?? "The request failed.",
      details,
    );
  }
  const head = `<head><title>${code}: ${title}</title></head>`;
  return writtenReply(code, `<!DOCTYPE html>\n<html>\n${head}\n<body><h1>${title}</h1></body>\n</html>\n`);
}

function retryHeaders(ms: number | undefined): HeaderMap {
  if (ms === undefined) return {};
  return { "retry-after-ms": String(Math.ceil(ms)), "retry-after": String(Math.ceil(ms / 1000)) };
}
