import {
  type Answer,
  type Choice,
  CREATED_BASE,
  type HostedPart,
  type Part,
  piecesOfType,
  type ToolPart,
  type Usage,
} from "../core/answer.js";
import type { Prompt } from "../core/prompt.js";
import { LONGEST_MS, speakingMs } from "../media/tone.js";
import type { Codec } from "../protocols/codec.js";
import { asObject, asString } from "../protocols/common/lenient.js";
import { factsOf } from "../protocols/models/facts.js";
import type { Profile } from "../providers/profile.js";
import { Refusal } from "../support/errors.js";
import { tryParse } from "../support/json.js";
import { Random } from "../support/random.js";
import { Author } from "./author.js";
import { hostedPart } from "./canned-parts.js";
import { asText, type CannedReply, splitReply } from "./canned-reply.js";
import { countTokens, cutOff } from "./cutoff.js";
import { splitPieces } from "./pieces.js";
import { answerTool } from "./tools.js";

const CREATED_SPREAD = 30 * 24 * 3600;
const BARE_ID_LENGTH = 9;
const MOST_MEDIA_CHOICES = 10;
const NO_LIMIT = Number.POSITIVE_INFINITY;

interface AnswerRequest {
  readonly prompt: Prompt;
  readonly codec: Codec;
  readonly profile: Profile;
  readonly canned: CannedReply | undefined;
  readonly random: Random;
  readonly inputTokens: number;
  /** How often this request has been answered before. Each time has its own ids. */
  readonly repeat?: number | undefined;
}

function outputLimit({ prompt, codec, profile, inputTokens }: AnswerRequest): number {
  if (codec.isMedia) return NO_LIMIT;
  const context = (profile.contextTokens ?? NO_LIMIT) - inputTokens;
  const asked =
    prompt.maxTokens ?? (codec.callIdPrefix === undefined ? profile.defaultCompletionTokens : null);
  return Math.max(0, Math.min(asked ?? NO_LIMIT, profile.maxOutputTokens ?? NO_LIMIT, context));
}

function newId({ random, repeat }: AnswerRequest): string {
  const id = random.id();
  return repeat ? new Random([id, repeat]).id() : id;
}

function newCallId(prefix: string, request: AnswerRequest): string {
  const id = newId(request);
  return request.profile.dialect.bareCallIds ? id.slice(0, BARE_ID_LENGTH) : prefix + id;
}

interface Thinking {
  readonly effort: string | undefined;
  /** It counts as output, but its text is not sent. */
  readonly isHidden: boolean;
}

/** How a generated answer reasons, if it does. */
function thinkingFor(
  { prompt, codec, profile }: AnswerRequest,
  effort: string | undefined,
): Thinking | undefined {
  const isAsked = effort === undefined ? profile.reasoning === "by-default" : effort !== "none";
  const isWanted = profile.reasoning === "always" || isAsked;
  if (!isWanted || profile.reasoning === "never") return undefined;
  const isCarried = codec.carriesReasoning(profile.dialect);
  const isHidden =
    profile.dialect.hiddenReasoning &&
    profile.reasoning !== "always" &&
    (prompt.hidesReasoning || !isCarried);
  return isCarried || isHidden ? { effort, isHidden } : undefined;
}

/** A call as the request's tool of that name takes it. A hosted tool's input is its one argument. */
function offeredCall(call: ToolPart, prefix: string, request: AnswerRequest): Part {
  const named = request.prompt.tools.filter(({ name }) => name === call.name);
  const { kind, namespace, hosted } = named.find((tool) => !tool.hosted) ?? named[0] ?? {};
  if (!hosted || hosted === "mcp" || hosted === "image_generation")
    return { ...call, id: call.id || newCallId(prefix, request), kind: hosted ? undefined : kind, namespace };
  const [input] = Object.values(asObject(tryParse(call.pieces.join(""))));
  return { ...hostedPart(hosted, asString(input) ?? ""), id: call.id || newId(request) };
}

/** The parts as this request can have them: with ids, spoken or written as it asks, and with no reasoning that it cannot show. */
function contentParts(content: readonly Part[], request: AnswerRequest, carriesReasoning: boolean): Part[] {
  const { codec, prompt } = request;
  if (codec.callIdPrefix === undefined && !prompt.outputs) return [{ type: "text", pieces: asText(content) }];
  const isSpoken = prompt.outputs?.includes("audio");
  const parts: Part[] = [];
  for (const part of content) {
    if (part.type === "tool") parts.push(offeredCall(part, codec.callIdPrefix ?? "", request));
    else if (part.type === "hosted") parts.push(numberedCall(part, request));
    else if (part.type === (isSpoken ? "text" : "audio"))
      parts.push({ type: isSpoken ? "audio" : "text", pieces: part.pieces });
    else if (part.type !== "reasoning" || carriesReasoning) parts.push(part);
  }
  return parts;
}

function numberedCall(part: HostedPart, request: AnswerRequest): HostedPart {
  const id = newId(request);
  if (part.tool !== "mcp") return { ...part, id };
  const { tools, resumed } = request.prompt;
  const server = part.server ?? tools.find(({ hosted }) => hosted === "mcp")?.name ?? "mcp";
  return { approvalId: resumed?.approved.find(({ name }) => name === part.name)?.id, ...part, id, server };
}

/** Many clients ask for structured output by forcing a tool, and a rule's `json` is then its arguments. */
function asForced(content: readonly Part[], { canned, prompt }: AnswerRequest): readonly Part[] {
  const name = canned?.json === undefined || canned.toolCalls || prompt.json ? undefined : answerTool(prompt);
  return name === undefined ? content : [{ type: "tool", id: "", name, pieces: content[0]?.pieces ?? [] }];
}

/** What a rule says, unless it leaves that to the generator. */
function writtenContent(request: AnswerRequest): readonly Part[] | undefined {
  const { canned, prompt } = request;
  if (!canned) return undefined;
  if (prompt.transcribes && canned.transcript !== undefined)
    return [{ type: "text", pieces: splitPieces(canned.transcript) }];
  const { content } = splitReply(canned);
  return content && asForced(content, request);
}

/** One choice's files have a bounded size, but a hundred such would not fit in a response. */
function checkMediaSize(made: readonly Choice[], { choices }: Prompt): void {
  const spoken = made.flatMap(({ parts }) => piecesOfType(parts, "audio"));
  if (choices > MOST_MEDIA_CHOICES || (choices > 1 && speakingMs(spoken.join("")) >= LONGEST_MS)) {
    const most = `${MOST_MEDIA_CHOICES} choices with images or audio, and ${LONGEST_MS / 60_000} minutes of audio in all`;
    throw new Refusal(400, `tokentape makes at most ${most}.`);
  }
}

function withoutThoughts(choice: Choice): Choice {
  return {
    ...choice,
    parts: choice.parts.map((part) => (part.type === "reasoning" ? { ...part, pieces: [] } : part)),
  };
}

function usageOf(choices: readonly Choice[], { canned, inputTokens }: AnswerRequest): Usage {
  let thought = 0;
  let said = 0;
  for (const { parts } of choices) {
    for (const { type, pieces } of parts) {
      if (type === "reasoning") thought += countTokens(pieces);
      else said += countTokens(pieces);
    }
  }
  const reasoning = canned?.usage?.reasoning ?? thought;
  const output = canned?.usage?.output ?? said + reasoning;
  return { input: canned?.usage?.input ?? inputTokens, output, reasoning: Math.min(reasoning, output) };
}

/** The answer to a prompt: what a rule gives, with the rest generated, within the request's limits. */
export function composeAnswer(request: AnswerRequest): Answer {
  const { prompt, codec, profile, canned, random } = request;
  const id = newId(request);
  const created = CREATED_BASE + random.integer(0, CREATED_SPREAD);
  const given = canned && splitReply(canned);
  const written = writtenContent(request);
  const facts = factsOf(profile, prompt.model);
  const limit = outputLimit(request);
  const carriesReasoning = profile.reasoning !== "never" && codec.carriesReasoning(profile.dialect);
  // A rule's reply is sent as written: made-up reasoning would use up its output limit.
  const thinking =
    written || given?.reasoning ? undefined : thinkingFor(request, prompt.effort ?? facts?.defaultEffort);
  let madeAuthor: Author | undefined;
  const author = (): Author => (madeAuthor ??= new Author(prompt, random, canned?.citations));

  const choices: Choice[] = [];
  while (choices.length < prompt.choices) {
    const parts = contentParts(written ?? author().content(), request, carriesReasoning);
    const natural = parts.some(({ type }) => type === "tool") ? "tool_calls" : "stop";
    const asked = canned?.finish ?? natural;
    const finish = asked === "tool_calls" || asked === "pause_turn" ? natural : asked;
    const pieces = thinking ? author().reasoning(thinking.effort) : carriesReasoning && given?.reasoning;
    if (pieces && pieces.length > 0) parts.unshift({ type: "reasoning", pieces });
    const choice = cutOff(parts, finish, limit, prompt.stop);
    if (prompt.outputs) checkMediaSize([...choices, choice], prompt);
    choices.push(asked === "pause_turn" ? { ...choice, isPaused: true } : choice);
  }
  return {
    id,
    model: facts?.snapshot ?? prompt.model,
    effort: facts?.defaultEffort,
    created,
    choices: thinking?.isHidden ? choices.map(withoutThoughts) : choices,
    usage: usageOf(choices, request),
  };
}
