import * as z from "zod";
import type { StoredRequest } from "../core/request.js";
import { providerNameSchema } from "../providers/index.js";

// z.base64() overflows the stack on a large file.
const base64 = z.string().regex(/^[A-Za-z0-9+/]*={0,2}$/, "must be base64");
export const timeSchema = z.number().nonnegative().describe("Milliseconds since the request was sent.");
const headerValue = z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, "cannot be sent in a header");
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name");

const partSchema = z.strictObject({
  name: z.string().describe("The field's name."),
  filename: z.string().optional().describe("An uploaded file's name."),
  text: z.string().optional().describe("Its content, if that is text."),
  base64: base64.optional().describe("Any other content."),
});

export const requestSchema = z.strictObject({
  provider: providerNameSchema.describe("The provider's name, as in the URL."),
  method: z
    .string()
    .regex(/^[A-Z-]+$/, "must be an upper-case HTTP method")
    .describe("The HTTP method."),
  path: z
    .string()
    .regex(/^\/[^?]*$/, "must start with /, and leave the query to the field query")
    .describe("The provider's own path, with no query."),
  query: z
    .record(z.string(), z.union([z.string(), z.array(z.string())]))
    .optional()
    .describe("Each parameter's value, or its list of values."),
  headers: z
    .record(headerName, z.string())
    .optional()
    .describe("Only the request headers that match.headers named."),
  upgrade: z.literal("websocket").optional().describe("The request opens a WebSocket."),
  body: z
    .unknown()
    .optional()
    .describe('A JSON body, by value. An integer too long for a double is { "$integer": "…" }.'),
  text: z.string().optional().describe("A body of any other text."),
  base64: base64.optional().describe("A body that is not UTF-8."),
  parts: z.array(partSchema).optional().describe("A multipart body."),
}) satisfies z.ZodType<StoredRequest>;

const causeSchema = z.strictObject({
  method: z.string(),
  path: z.string(),
  key: z.string().optional().describe("The hash of that request."),
});

export const contentSchema = z.union([z.string(), z.strictObject({ base64 })]);

export const frameContentSchema = z.union(
  [
    z.string(),
    z.strictObject({ base64 }),
    z.strictObject({ waitFor: causeSchema.describe("Replay holds here until this request comes.") }),
  ],
  { error: "must be text, { base64 } or { waitFor }" },
);

const frameSchema = z.tuple([timeSchema, frameContentSchema]);

export const sideSchema = z.enum(["client", "server"]);

const folders = z.array(z.string().min(2));

export const recordedInSchema = z.strictObject({
  day: z.string().optional().describe("The local date, as 2027-01-31."),
  working: folders.optional().describe("The working folders."),
  home: folders.optional().describe("The home folders."),
  temp: folders.optional().describe("Folders with random names."),
  tempRoot: folders.optional().describe("The system's temp folders."),
});

export const socketSchema = z.strictObject({
  run: z.string().optional().describe("When its recorder started. The latest run's sessions play first."),
  recordedIn: recordedInSchema
    .optional()
    .describe("The day and the folders that are variables in the client's messages."),
  audio: z
    .string()
    .regex(/^\w+\.audio$/, "must be a file's name, such as 1a2b3c.audio")
    .optional()
    .describe("The file beside this one that holds the audio to which the messages refer."),
  protocol: z.string().optional().describe("The subprotocol that the server chose."),
  close: z
    .strictObject({
      at: timeSchema,
      by: sideSchema.describe("Who closed it."),
      code: z.int().min(1000).max(4999).describe("The close code."),
      reason: z.string().describe("The reason that they gave."),
    })
    .optional()
    .describe("Who closed it first. The code is 1005 if they gave none, and 1006 if the connection broke."),
  messages: z
    .array(z.tuple([timeSchema, sideSchema, contentSchema]))
    .describe("When each was sent, who sent it, and its text or its bytes."),
});

export const takeSchema = z.strictObject({
  recordedAt: z
    .string()
    .refine((text) => !Number.isNaN(Date.parse(text)), "must be a date and time")
    .optional()
    .describe("When the request was sent."),
  requestHash: z
    .string()
    .optional()
    .describe("The hash of the request that it answered. The take is stale if its turn now has another."),
  synthetic: z.boolean().optional().describe("Recorded from an emulator, and not from the provider."),
  imported: z
    .literal(true)
    .optional()
    .describe("From a tool that compared no bodies. An update with new wording pairs it by its order."),
  timing: z.literal("estimated").optional().describe("The frames' times were made up on import."),
  baseUrl: z.string().optional().describe("The provider's own URL, where the response leads back to it."),
  saidWith: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "For each folder or masked value of its turn's request, the one that this take's own request had.",
    ),
  status: z.int().min(101).max(999).describe("The HTTP status."),
  headers: z
    .record(headerName, z.union([headerValue, z.array(headerValue)]))
    .describe(
      "The response's headers, less those of the connection, the edge network and the account. content-length is derived on replay, except for HEAD.",
    ),
  headersAt: timeSchema.describe("When the headers came. Every time is in milliseconds since the request."),
  ending: z
    .enum(["finish", "close", "reset", "cut", "open"])
    .describe(
      "finish: a clean end. close, reset: the provider broke the connection. cut: the client left early. open: a stream that the client only listens to, which stays open until it leaves.",
    ),
  socket: socketSchema.optional().describe("A WebSocket session, after status 101."),
  frames: z.array(frameSchema),
});

export type RecordedIn = z.infer<typeof recordedInSchema>;
export type SocketSession = z.infer<typeof socketSchema>;
export type Take = z.infer<typeof takeSchema>;
export type StoredFrame = z.infer<typeof frameSchema>;
export type CausingRequest = z.infer<typeof causeSchema>;
