import * as z from "zod";

const optionalNumber = z.number().optional();
const optionalText = z.string().optional();
const headers = z.record(z.string(), z.union([z.string(), z.array(z.string())]));

const cassetteLink = z.object({ id: z.string(), file: z.string() });

/** What a line in either list shows. */
const row = z.object({
  provider: z.string(),
  method: z.string(),
  path: z.string(),
  model: z.string(),
  prompt: z.string().describe("The start of the last text that the human wrote."),
  status: optionalNumber,
  events: z.int(),
  tokens: z.int(),
  firstTokenMs: optionalNumber,
  tokensPerSecond: optionalNumber,
  totalMs: optionalNumber,
});

const requestRow = row.extend({
  id: z.int(),
  scope: z.string(),
  source: optionalText,
  outcome: z.string(),
  startedAt: z.string(),
  faults: z.array(z.string()).describe("The types of the faults that fired."),
});

const cassetteRow = row.extend({
  ...cassetteLink.shape,
  takes: z.int(),
  marks: z.array(z.string()).describe("synthetic, estimated, cut, close or reset."),
});

const requestView = z.object({
  turns: z.array(
    z.object({
      role: z.string(),
      text: z.string(),
      toolCalls: z.array(z.object({ name: z.string(), arguments: z.string() })).optional(),
    }),
  ),
  tools: z.array(z.string()),
  headers,
  body: z.string(),
  curl: z.string(),
});

const frameView = z.object({
  at: z.number(),
  kind: z.enum(["event", "heartbeat", "bytes", "hold"]),
  tokens: z.int(),
  text: z.string(),
});

const answerView = z.object({
  choices: z.array(
    z.object({
      parts: z.array(z.object({ type: z.string(), name: optionalText, text: z.string() })),
      finish: optionalText,
    }),
  ),
  usage: z.object({ input: z.number(), output: z.number() }).optional(),
  error: optionalText,
});

const responseView = z.object({
  headers,
  headersMs: optionalNumber,
  frames: z.array(frameView).optional().describe("Absent once the log has let them go."),
  answer: answerView.optional(),
  strikes: z.array(z.object({ at: z.number(), afterEvents: z.int(), type: z.string(), json: z.string() })),
});

/** What the inspector reads. Its types, and the OpenAPI document, derive from these. */
export const VIEW_SCHEMAS = {
  Feed: z.object({
    scope: z.string(),
    cursor: z.string().describe("Send it as `since` to get only what changes."),
    held: z.array(z.tuple([z.int(), z.int()])).describe("The ids still in the log, as inclusive ranges."),
    rows: z.array(requestRow),
  }),
  RequestDetail: z.object({
    row: requestRow,
    request: requestView,
    response: responseView,
    elapsedMs: z.number(),
    message: optionalText,
    unreached: z.array(z.string()),
    cassette: cassetteLink.optional(),
    nearest: cassetteLink
      .extend({ fields: z.array(z.string()), recorded: z.string(), sent: z.string() })
      .optional(),
  }),
  CassetteList: z.object({
    cursor: z.string().describe("Send it as `since` to get 204 while no file has changed."),
    folder: optionalText,
    rows: z.array(cassetteRow),
    problems: z.array(z.string()).describe("Each unreadable file, with the reason."),
  }),
  CassetteDetail: z.object({
    row: cassetteRow.describe("With the figures of the take asked for."),
    take: z.int(),
    request: requestView,
    response: responseView,
    note: optionalText,
    recordedAt: optionalText,
  }),
};

export type Row = z.infer<typeof row>;
export type RequestRow = z.infer<typeof requestRow>;
export type CassetteRow = z.infer<typeof cassetteRow>;
export type CassetteLink = z.infer<typeof cassetteLink>;
export type RequestView = z.infer<typeof requestView>;
export type FrameView = z.infer<typeof frameView>;
export type AnswerView = z.infer<typeof answerView>;
export type ResponseView = z.infer<typeof responseView>;
export type Feed = z.infer<typeof VIEW_SCHEMAS.Feed>;
export type RequestDetail = z.infer<typeof VIEW_SCHEMAS.RequestDetail>;
export type CassetteList = z.infer<typeof VIEW_SCHEMAS.CassetteList>;
export type CassetteDetail = z.infer<typeof VIEW_SCHEMAS.CassetteDetail>;
