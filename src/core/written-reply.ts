import * as z from "zod";
import { tryParse } from "../support/json.js";
import { stringifyExact } from "../support/json-text.js";
import { lazy } from "../support/lazy.js";
import { type HeaderMap, JSON_TYPE, plainReply, type Reply } from "./reply.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const FRAMING_HEADER = /^(?:content-length|transfer-encoding|connection|keep-alive|upgrade|trailer)$/i;

const headerValue = (): z.ZodString =>
  z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, "is not a valid header value");

/** A header that is sent more than once has a list of values. */
export const headersSchema = lazy(() =>
  z.record(z.string(), z.union([headerValue(), z.array(headerValue())])).superRefine((headers, context) => {
    for (const name of Object.keys(headers)) {
      if (!HEADER_NAME.test(name)) context.addIssue(`${JSON.stringify(name)} is not a valid header name`);
      if (FRAMING_HEADER.test(name)) context.addIssue(`${name} frames the response, so it cannot be set`);
    }
  }),
);

export const NOT_JSON = "cannot be written as JSON";

export function isWritable(value: unknown): boolean {
  try {
    return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? 0 : item)) !== undefined;
  } catch {
    return false;
  }
}

export const bodySchema = lazy(() =>
  z
    .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], {
      error: "expected a string, an object or an array",
    })
    .refine(isWritable, NOT_JSON),
);

export function lowerCased(headers: HeaderMap = {}): HeaderMap {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** A response that a user wrote. Unless `headers` give a content type, the body's looks do. */
export function writtenReply(status: number, body: unknown, headers?: HeaderMap): Reply {
  if (Buffer.isBuffer(body))
    return plainReply(status, body, { "content-type": "application/octet-stream", ...lowerCased(headers) });
  const text = typeof body === "string" ? body : stringifyExact(body);
  const textType = /^\s*</.test(text) ? "text/html; charset=UTF-8" : "text/plain; charset=utf-8";
  const contentType = tryParse(text) === undefined ? textType : JSON_TYPE;
  return plainReply(status, text, { "content-type": contentType, ...lowerCased(headers) });
}
