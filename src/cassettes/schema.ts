import * as z from "zod";
import type { StoredRequest } from "../core/request.js";
import { providerNameSchema } from "../providers/index.js";

export const CASSETTE_VERSION = 1;

// z.base64() overflows the stack on a large file.
const base64 = z.string().regex(/^[A-Za-z0-9+/]*={0,2}$/, "must be base64");
const time = z.number().nonnegative().describe("Milliseconds since the request was sent.");
const headerValue = z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, "cannot be sent in a header");
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name");

const partSchema = z.strictObject({
  name: z.string(),
  filename: z.string().optional(),
  text: z.string().optional(),
  base64: base64.optional(),
});

const requestSchema = z.strictObject({
  provider: providerNameSchema,
  method: z.string().regex(/^[A-Z-]+$/, "must be an upper-case HTTP method"),
  path: z.string().regex(/^\/[^?]*$/, "must start with /, and leave the query to the field query"),
  query: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
  body: z.unknown().optional().describe("A JSON body, by value."),
  text: z.string().optional().describe("A body of any other text."),
  base64: base64.optional().describe("A body that is not UTF-8."),
  parts: z.array(partSchema).optional().describe("A multipart body."),
}) satisfies z.ZodType<StoredRequest>;

const causeSchema = z.strictObject({
  method: z.string(),
  path: z.string(),
  key: z.string().optional().describe("The hash of that request, as in its file's name."),
});

const frameSchema = z.tuple([
  time,
  z.union(
    [
      z.string(),
      z.strictObject({ base64 }),
      z.strictObject({ waitFor: causeSchema.describe("Replay holds here until this request comes.") }),
    ],
    { error: "must be text, { base64 } or { waitFor }" },
  ),
]);

const takeSchema = z.strictObject({
  recordedAt: z
    .string()
    .refine((text) => !Number.isNaN(Date.parse(text)), "must be a date and time")
    .optional(),
  synthetic: z.boolean().optional().describe("Recorded from an emulator, and not from the provider."),
  timing: z.literal("estimated").optional().describe("The frames' times were not measured."),
  status: z.int().min(200).max(999),
  headers: z.record(headerName, z.union([headerValue, z.array(headerValue)])),
  headersAt: time,
  ending: z
    .enum(["finish", "close", "reset", "cut"])
    .describe(
      "finish: a clean end. close, reset: the provider broke the connection. cut: the client left early.",
    ),
  frames: z.array(frameSchema),
});

export const cassetteSchema = z
  .strictObject({
    $schema: z.string().optional(),
    version: z.literal(CASSETTE_VERSION),
    note: z.string().optional().describe("Free text, for people."),
    request: requestSchema,
    takes: z.array(takeSchema).min(1),
  })
  .meta({ title: "tokentape cassette" });

export type Cassette = z.infer<typeof cassetteSchema>;

export type Take = z.infer<typeof takeSchema>;
export type StoredFrame = z.infer<typeof frameSchema>;
export type Cause = z.infer<typeof causeSchema>;
