import * as z from "zod";

const optionalNumber = z.number().optional();
const optionalText = z.string().optional();
const texts = z.array(z.string());
const headers = z.record(z.string(), z.union([z.string(), texts]));

const cassetteLink = z.object({ id: z.string(), file: z.string() });

/** How one request, or one take, went. */
const figures = z.object({
  status: optionalNumber,
  marks: texts.describe("Words for how it ended, and for what kind of take it is."),
  events: z.int(),
  tokens: z.int(),
  firstTokenMs: optionalNumber,
  tokensPerSecond: optionalNumber,
  totalMs: optionalNumber,
});

const position = z.object({
  conversation: z.string().describe("The id of its conversation's first row."),
  turn: z.int().describe("From 1. A retry has the turn of the request that it repeats."),
  isRetry: z.boolean(),
  isLast: z.boolean().describe("Whether no later request carries the conversation on from it."),
});

/** What a line in either list shows. */
const row = z.object({
  provider: z.string(),
  method: z.string(),
  path: z.string(),
  model: z.string(),
  prompt: z.string().describe("The start of the last text that the human wrote."),
  answer: z.string().describe("The start of the answer: its error, its tool calls or its text."),
  ...figures.shape,
  ...position.shape,
});

const requestRow = row.extend({
  id: z.int(),
  scope: z.string(),
  source: optionalText,
  outcome: z.string(),
  startedAt: z.string(),
  faults: texts.describe("The types of the faults that fired."),
});

const cassetteRow = row.extend({
  ...cassetteLink.shape,
  statuses: z.array(z.int()).describe("One for each take."),
});

const toolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });

const messageView = z.object({
  role: z.string().describe("system, user, assistant or tool; request for a body of no known format."),
  text: z.string(),
  reasoning: optionalText,
  attachments: z.array(z.object({ type: z.string(), label: optionalText })).optional(),
  toolCalls: z.array(toolCall).optional(),
  callId: optionalText,
  name: optionalText,
  isError: z.boolean().optional(),
});

const mediaUrl = z.string().describe("An image or a sound, as a data URL.");

const requestView = z.object({
  messages: z.array(messageView),
  media: z.array(mediaUrl).describe("Those that the request holds."),
  tools: texts,
  headers,
  body: z.string(),
  curl: z.string(),
  curlNotes: texts.describe("Why the command may get another answer."),
});

const frameView = z.object({
  at: z.number(),
  kind: z.enum(["event", "heartbeat", "bytes", "hold"]),
  from: z.enum(["client", "server"]).optional().describe("Set where messages go both ways."),
  name: optionalText.describe("The event's name, where its text does not hold it."),
  tokens: z.int(),
  text: z.string(),
});

const sourceView = z.object({ url: optionalText, title: optionalText, quote: optionalText });

const partView = z.object({
  type: z.string().describe("text, reasoning, refusal, tool, hosted, image or audio."),
  id: optionalText,
  name: optionalText.describe("A tool's name."),
  text: z.string().describe("Of a call: its input. Of audio: the transcript."),
  citations: z
    .array(sourceView.extend({ start: optionalNumber, end: optionalNumber }))
    .readonly()
    .optional(),
  tool: optionalText.describe("The kind of a hosted tool."),
  server: optionalText,
  sources: z.array(sourceView).readonly().optional(),
  output: optionalText,
  error: optionalText,
  needsApproval: z.boolean().optional(),
  media: mediaUrl.optional().describe("Only where one request or take is read in full."),
});

const answerView = z.object({
  id: optionalText,
  choices: z.array(
    z.object({
      parts: z.array(partView),
      finish: optionalText,
      finishReason: optionalText.describe("The provider's own word for it."),
    }),
  ),
  usage: z.object({ input: z.number(), output: z.number() }).optional(),
  error: optionalText,
  session: z
    .array(messageView)
    .optional()
    .describe("On a WebSocket that is one request: all that both sides said."),
  isGuessed: z.boolean().optional().describe("Joined from the deltas of a stream of no known format."),
});

const faultView = z.looseObject({ type: z.string() });

const responseView = z.object({
  headers,
  headersMs: optionalNumber,
  speech: mediaUrl.optional().describe("What the server said on a WebSocket."),
  firstOutputMs: optionalNumber,
  frames: z.array(frameView).optional().describe("Absent once the log has let them go."),
  answer: answerView.optional(),
  cutShortBy: optionalText.describe("What ended it before its time, if no fault did."),
  strikes: z.array(z.object({ at: z.number(), afterEvents: z.int(), type: z.string(), json: z.string() })),
});

const attemptView = figures.extend({
  id: z.string().describe("The id of its row."),
  take: optionalNumber,
  source: optionalText,
  startedAt: optionalText,
  faults: z.array(faultView),
  answer: answerView.optional(),
});

const turnView = z.object({
  added: z.array(messageView).describe("The messages that the turn before neither sent nor got."),
  tools: texts.optional().describe("Set if they have changed."),
  isRewritten: z.boolean().describe("Whether the client changed or dropped earlier messages."),
  attempts: z.array(attemptView),
});

const changeView = z.object({
  title: z.string().describe("Such as: the system prompt changed."),
  line: optionalNumber,
  diff: texts.readonly().describe("The changed lines, each after a minus or a plus."),
});

const waysOn = texts.describe("What to do about a miss, in sentences that hold the commands.");

const causeView = changeView.extend({
  otherDiffs: z.int().describe("How many of its requests' diffs differ from the one shown."),
  requests: z.array(z.object({ id: z.int(), scope: z.string(), request: z.string() })),
  waysOn,
});

/** What the inspector reads. Its types, and the OpenAPI document, derive from these. */
export const VIEW_SCHEMAS = {
  Feed: z.object({
    scope: z.string(),
    run: z.string().describe("Changes when the server restarts, and ids begin again."),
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
    unreached: texts,
    loosened: texts,
    cassette: cassetteLink.optional(),
    waysOn,
    nearest: cassetteLink
      .extend({
        changes: z.array(changeView).readonly(),
        bodies: z
          .object({ recorded: z.string(), sent: z.string() })
          .optional()
          .describe("Unset on a WebSocket."),
      })
      .optional(),
  }),
  CassetteList: z.object({
    cursor: z.string().describe("Send it as `since` to get 204 while no file has changed."),
    folder: optionalText,
    rows: z.array(cassetteRow),
    problems: texts.describe("Each unreadable file, with the reason."),
  }),
  CassetteDetail: z.object({
    row: cassetteRow.describe("With the figures of the take asked for."),
    take: z.int(),
    request: requestView,
    response: responseView,
    note: optionalText,
    recordedAt: optionalText,
  }),
  Conversation: z.object({ turns: z.array(turnView) }),
  TestCode: z.object({
    typescript: z.string(),
    python: z.string(),
    notes: texts.describe("What the code cannot make happen again."),
  }),
  Misses: z.object({ causes: z.array(causeView) }),
  SearchResult: z.object({ ids: texts }),
};

type View<Name extends keyof typeof VIEW_SCHEMAS> = z.infer<(typeof VIEW_SCHEMAS)[Name]>;

export type Figures = z.infer<typeof figures>;
export type Position = z.infer<typeof position>;
export type Row = z.infer<typeof row>;
export type RequestRow = z.infer<typeof requestRow>;
export type CassetteRow = z.infer<typeof cassetteRow>;
export type CassetteLink = z.infer<typeof cassetteLink>;
export type MessageView = z.infer<typeof messageView>;
export type RequestView = z.infer<typeof requestView>;
export type FrameView = z.infer<typeof frameView>;
export type PartView = z.infer<typeof partView>;
export type SourceView = z.infer<typeof sourceView>;
export type ChangeView = z.infer<typeof changeView>;
export type CauseView = z.infer<typeof causeView>;
export type AnswerView = z.infer<typeof answerView>;
export type FaultView = z.infer<typeof faultView>;
export type ResponseView = z.infer<typeof responseView>;
export type AttemptView = z.infer<typeof attemptView>;
export type TurnView = z.infer<typeof turnView>;
export type Feed = View<"Feed">;
export type RequestDetail = View<"RequestDetail">;
export type CassetteList = View<"CassetteList">;
export type CassetteDetail = View<"CassetteDetail">;
export type ConversationView = View<"Conversation">;
export type TestCode = View<"TestCode">;
export type Misses = View<"Misses">;
export type SearchResult = View<"SearchResult">;
