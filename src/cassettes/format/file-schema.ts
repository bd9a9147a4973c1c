import * as z from "zod";
import { lazy } from "../../support/lazy.js";
import {
  contentSchema,
  frameContentSchema,
  recordedInSchema,
  requestSchema,
  sideSchema,
  socketSchema,
  takeSchema,
  timeSchema,
} from "../schema.js";

export const CASSETTE_VERSION = 3;

const timesSchema = lazy(() =>
  z.union([
    timeSchema,
    z.string().describe('The times of a template\'s frames: the first, and each step, as in "310 +12.5*3".'),
  ]),
);

const valueSchema = lazy(() =>
  z.union([
    z.strictObject({
      text: z
        .union([z.string(), z.array(z.string())])
        .describe("The whole text, or its lines. It is sent escaped as in JSON."),
      cuts: z
        .string()
        .optional()
        .describe('The length of each piece, as in "4 7*3". The last takes the rest.'),
    }),
    z.strictObject({ raw: z.string().describe("What many frames start with, just as it is sent.") }),
    z.strictObject({ numbers: z.string().describe('The first, and each step, as in "4 +1*20".') }),
  ]),
);

const packedTakeSchema = lazy(() =>
  takeSchema.extend({
    framing: z.literal("eventstream").optional().describe("Each frame of text stands for a binary event."),
    escapes: z.string().optional().describe("The characters of the values that are sent as \\u escapes."),
    values: z
      .record(z.string(), valueSchema())
      .optional()
      .describe(
        "What fills the templates. {{name}} takes the next piece of a value, {{*name}} all of it, and {{}} is two opening braces.",
      ),
    socket: socketSchema
      .extend({
        messages: z
          .array(z.tuple([timesSchema(), sideSchema, contentSchema]))
          .describe('Each is a time, "client" or "server", and text or { base64 }.'),
      })
      .optional()
      .describe("A WebSocket session, after status 101."),
    frames: z
      .array(z.tuple([timesSchema(), frameContentSchema]))
      .describe(
        'Each is a time, and then text, { base64 } for bytes, or { waitFor } for a request to wait for. One whose time is a text is a template, sent at each of those times: "310 +12.5*3" is 310, and then three steps of 12.5.',
      ),
  }),
);

const setupSchema = lazy(() =>
  requestSchema.extend({
    text: z.unknown().optional().describe('A body of any other text, or its { "$lines" }.'),
    recordedIn: recordedInSchema
      .optional()
      .describe("The day and the folders that are variables in the request."),
    lenient: z
      .boolean()
      .optional()
      .describe(
        "It came from format 1, so it is matched as if it lay at the top of the cassette folder, and a key in the query never counts.",
      ),
    messagesIn: z.string().optional().describe("The list in the body to which the turns add their messages."),
  }),
);

const turnSchema = lazy(() =>
  z.strictObject({
    note: z.string().optional().describe("Free text, for people."),
    follows: z
      .int()
      .min(0)
      .optional()
      .describe(
        "The number of the earlier turn that it builds on, from 1, or 0 for the setup alone. Default: the one before it.",
      ),
    setup: setupSchema()
      .partial()
      .optional()
      .describe("The fields, also of the body, that differ from that turn's."),
    without: z
      .array(z.string())
      .optional()
      .describe("The fields that only that turn has, such as body.tools."),
    keeps: z.int().min(0).optional().describe("How many of that turn's messages it has. Default: all."),
    changes: z
      .record(z.string().regex(/^(?:0|[1-9]\d*)$/, "must be an index"), z.unknown())
      .optional()
      .describe("Those of them that differ here, by their index, as when a cache mark has moved."),
    messages: z
      .array(z.unknown())
      .optional()
      .describe(
        'The messages that it adds. { "$lines" } is a text of several lines, and { "$said": "content" } is that value of the turn before. A real field of either name gets one more $.',
      ),
    takes: z
      .array(packedTakeSchema())
      .min(1)
      .describe("Its recorded responses, in the order in which they play."),
  }),
);

export const cassetteSchema = lazy(() =>
  z
    .strictObject({
      $schema: z
        .string()
        .optional()
        .describe("For editors: the path to tokentape's schemas/cassette.schema.json."),
      version: z.literal(CASSETTE_VERSION).describe("The format."),
      note: z.string().optional().describe("Free text, for people."),
      setup: setupSchema().describe("The request, without the messages that its turns add."),
      turns: z
        .array(turnSchema())
        .min(1)
        .describe("Each is one request, written as its changes from an earlier turn."),
    })
    .meta({ title: "tokentape cassette" }),
);

export type CassetteFile = z.infer<ReturnType<typeof cassetteSchema>>;
export type PackedSetup = z.infer<ReturnType<typeof setupSchema>>;
export type PackedTurn = z.infer<ReturnType<typeof turnSchema>>;
export type PackedTake = z.infer<ReturnType<typeof packedTakeSchema>>;
