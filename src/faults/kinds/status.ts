import { STATUS_CODES } from "node:http";
import * as z from "zod";
import { tryParse } from "../../core/json.js";
import { lazy } from "../../core/lazy.js";
import { type HeaderMap, JSON_TYPE, plainReply, type Reply } from "../../core/reply.js";
import { errorReply } from "../../protocols/error-reply.js";
import type { Style } from "../../protocols/protocol.js";
import { always, duration, wholeFault } from "../kind.js";

const HTML_TYPE = "text/html; charset=UTF-8";
const BODILESS = [204, 205, 304];
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const FRAMING_HEADER = /^(?:content-length|transfer-encoding|connection|keep-alive|upgrade|trailer)$/i;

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

const headersSchema = lazy(() =>
  z
    .record(z.string(), z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, "is not a valid header value"))
    .superRefine((headers, context) => {
      for (const name of Object.keys(headers)) {
        if (!HEADER_NAME.test(name)) context.addIssue(`${JSON.stringify(name)} is not a valid header name`);
        if (FRAMING_HEADER.test(name)) context.addIssue(`${name} frames the response, so it cannot be set`);
      }
    }),
);

const bodySchema = lazy(() =>
  z
    .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], {
      error: "expected a string, an object or an array",
    })
    .refine(isSerialisable, "cannot be written as JSON"),
);

export const status = wholeFault({
  schema: () =>
    z
      .strictObject({
        type: z.literal("status"),
        status: z
          .int()
          .min(200)
          .max(599)
          .refine((code) => !BODILESS.includes(code), `${BODILESS.join(", ")} cannot carry an error`)
          .optional()
          .describe("The HTTP status. Default: 500."),
        retryAfterMs: duration()
          .optional()
          .describe("Sets retry-after-ms, and retry-after in whole seconds."),
        body: bodySchema().optional().describe("Text or JSON, in place of the provider's own error."),
        headers: headersSchema().optional().describe("Headers to add or replace."),
      })
      .describe("An HTTP error, in place of the whole reply."),
  stage: "replace",
  withholds: always,
  apply(_reply, { operation, reached }, { status: code = 500, retryAfterMs, body, headers = {} }) {
    const reply = body === undefined ? usualReply(operation.style, code) : customReply(code, body);
    const own = Object.fromEntries(Object.entries(headers).map(([name, text]) => [name.toLowerCase(), text]));
    return {
      ...reply,
      headers: { ...reply.headers, ...retryHeaders(retryAfterMs), ...own },
      headMarkers: [{ reached }],
    };
  },
});

function usualReply(style: Style, code: number): Reply {
  const title = GATEWAY_PAGES[code];
  if (!title) return errorReply(style, code, MESSAGES[code] ?? STATUS_CODES[code] ?? "The request failed.");
  const head = `<head><title>${code}: ${title}</title></head>`;
  return customReply(code, `<!DOCTYPE html>\n<html>\n${head}\n<body><h1>${title}</h1></body>\n</html>\n`);
}

function customReply(code: number, body: unknown): Reply {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const textType = /^\s*</.test(text) ? HTML_TYPE : "text/plain; charset=utf-8";
  return plainReply(code, text, { "content-type": tryParse(text) === undefined ? textType : JSON_TYPE });
}

function retryHeaders(ms: number | undefined): HeaderMap {
  if (ms === undefined) return {};
  return { "retry-after-ms": String(Math.ceil(ms)), "retry-after": String(Math.ceil(ms / 1000)) };
}

function isSerialisable(value: unknown): boolean {
  try {
    return JSON.stringify(value) !== undefined;
  } catch {
    return false;
  }
}
