import * as z from "zod";
import { asObject } from "../../protocols/common/lenient.js";
import { TapeError } from "../../support/errors.js";
import { type JsonObject, tryParse } from "../../support/json.js";
import { validate } from "../../support/validate.js";
import { type ImportFormat, literally } from "./exchange.js";

const text = z.string().optional();
const count = z.number().optional();
const withNoEquivalent = z
  .never({ error: "cannot be imported; write a rule with a fault or a chance" })
  .optional();

/** Part of the path of each kind of request that a rule can answer. */
const PATHS = {
  chat: undefined,
  realtime: "/realtime",
  embedding: "/embeddings",
  image: "/images/",
  speech: "/audio/speech",
  transcription: "/audio/transcriptions",
  translation: "/audio/translations",
};

const callSchema = z.object({ name: z.string(), arguments: z.unknown().optional(), id: text });

const fixtureSchema = z.object({
  match: z.strictObject({
    userMessage: text,
    systemMessage: z.union([z.string(), z.array(z.string())]).optional(),
    inputText: text,
    toolCallId: text,
    toolResultContains: text,
    toolName: text,
    model: text,
    responseFormat: text,
    sequenceIndex: count,
    turnIndex: count,
    hasToolResult: z.boolean().optional(),
    endpoint: z.enum(Object.keys(PATHS) as (keyof typeof PATHS)[]).optional(),
    context: text,
  }),
  response: z.object({
    content: z.unknown().optional(),
    reasoning: text,
    toolCalls: z.array(callSchema).optional(),
    blocks: z
      .array(z.union([z.object({ type: z.literal("text"), text: z.string() }), callSchema]))
      .optional(),
    finishReason: text,
    usage: z.record(z.string(), z.unknown()).optional(),
    error: z.looseObject({}).optional(),
    status: count,
    retryAfter: count,
    embedding: z.array(z.number()).optional(),
    json: z.unknown().optional(),
    audio: text,
    image: z.object({ b64Json: text }).optional(),
    transcription: z.object({ text: z.string() }).optional(),
  }),
  truncateAfterChunks: count,
  disconnectAfterMs: withNoEquivalent,
  chaos: withNoEquivalent,
});

type Fixture = z.output<typeof fixtureSchema>;

function whenOf({ match, response }: Fixture): JsonObject {
  const { systemMessage: system, model, turnIndex, context, responseFormat } = match;
  const endpoint = match.endpoint ?? (response.embedding && "embedding");
  return {
    path: endpoint && PATHS[endpoint],
    // A dated snapshot counts as its model.
    model: model && { regex: `^${literally(model)}(?:-\\d.*)?$` },
    prompt: match.userMessage ?? match.inputText,
    system: Array.isArray(system)
      ? { regex: `^${system.map((part) => `(?=.*${literally(part)})`).join("")}`, flags: "s" }
      : system,
    tool: match.toolName,
    toolResult: match.toolResultContains ?? match.hasToolResult,
    toolCallId: match.toolCallId,
    turn: turnIndex === undefined ? undefined : turnIndex + 1,
    headers: context && { "x-aimock-context": context },
    body: responseFormat && { "response_format.type": responseFormat },
  };
}

function callOf({ name, arguments: given = {}, id }: z.output<typeof callSchema>): JsonObject {
  const value = typeof given === "string" ? tryParse(given) : given;
  return {
    name,
    arguments: asObject(value) === value ? value : typeof given === "string" ? given : JSON.stringify(given),
    id,
  };
}

function replyOf({ response }: Fixture): JsonObject {
  const { content, toolCalls, blocks, error, embedding, json, audio, image, transcription, retryAfter } =
    response;
  if (error) {
    const headers = retryAfter === undefined ? undefined : { "retry-after": String(retryAfter) };
    return { http: { status: response.status ?? 500, headers, body: { error } } };
  }
  if (json !== undefined) return { http: { status: response.status, body: json } };
  if (embedding) {
    const usage = { prompt_tokens: 0, total_tokens: 0 };
    return {
      http: {
        body: {
          object: "list",
          data: [{ object: "embedding", index: 0, embedding }],
          model: "imported",
          usage,
        },
      },
    };
  }
  const own = {
    ...(typeof content === "string" ? { text: content } : { json: content ?? undefined }),
    toolCalls: toolCalls?.length ? toolCalls.map(callOf) : undefined,
    audio: audio && { $base64: audio },
    image: image?.b64Json && { $base64: image.b64Json },
    transcript: transcription?.text,
  };
  const parts = blocks?.map((block) =>
    "text" in block ? block.text : { type: "tool_call", ...callOf(block) },
  );
  if (!parts?.length && Object.values(own).every((value) => value === undefined))
    throw new TapeError("response: a rule has no reply of this kind");
  const [input, output] = [/^(?:prompt|input)_?token/i, /^(?:completion|output|candidates)_?token/i].map(
    (name) =>
      Object.entries(response.usage ?? {}).find(
        ([key, value]) => name.test(key) && typeof value === "number",
      )?.[1],
  );
  return {
    ...(parts?.length ? { parts } : own),
    reasoning: response.reasoning,
    finish: /^(?:length|content_filter)$/.exec(response.finishReason ?? "")?.[0],
    usage: (input ?? output) === undefined ? undefined : { input, output },
  };
}

export const aimock: ImportFormat = {
  name: "aimock",
  entriesOf: ({ fixtures }) =>
    Array.isArray(fixtures) && fixtures.every((one) => "match" in asObject(one)) ? fixtures : undefined,
  // Fixtures that differ only in their turn or their place in a sequence go together, in that order.
  arrange(items) {
    const matchOf = ({ given }: (typeof items)[number]): JsonObject => asObject(asObject(given).match);
    const groups = new Map<string, (typeof items)[number][]>();
    for (const item of items) {
      const { turnIndex, sequenceIndex, ...rest } = matchOf(item);
      const key = JSON.stringify(Object.entries(rest).sort());
      groups.set(key, [...(groups.get(key) ?? []), item]);
    }
    const rankOf = (item: (typeof items)[number]): number =>
      Number(matchOf(item).sequenceIndex ?? matchOf(item).turnIndex ?? 1e9);
    return [...groups.values()].flatMap((group) => {
      const sorted = group.toSorted((one, other) => rankOf(one) - rankOf(other));
      // aimock answers a later turn with the last fixture that has one, unless another has none.
      const last = sorted.pop() as (typeof items)[number];
      const { turnIndex, ...match } = matchOf(last);
      return [...sorted, { ...last, given: { ...asObject(last.given), match } }];
    });
  },
  read(entry) {
    const fixture = validate(fixtureSchema, entry, "");
    const { match, truncateAfterChunks: after } = fixture;
    const rule = {
      when: whenOf(fixture),
      reply: replyOf(fixture),
      faults: after === undefined ? undefined : [{ type: "disconnect", after }],
      times: match.sequenceIndex === undefined ? undefined : 1,
    };
    return { rule: JSON.parse(JSON.stringify(rule)) as JsonObject };
  },
};
