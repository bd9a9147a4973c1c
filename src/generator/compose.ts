import { type Answer, type Choice, CREATED_BASE, type Part, type Usage } from "../core/answer.js";
import type { Prompt } from "../core/prompt.js";
import { Random } from "../core/random.js";
import type { Codec } from "../protocols/codec.js";
import { factsOf } from "../protocols/models/facts.js";
import type { Profile } from "../providers/profile.js";
import { Author } from "./author.js";
import { asText, type CannedReply, type Content, splitReply } from "./canned-reply.js";
import { countTokens, cutOff } from "./cutoff.js";
import { answerTool } from "./tools.js";

const CREATED_SPREAD = 30 * 24 * 3600;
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
  const context = (profile.contextTokens ?? NO_LIMIT) - inputTokens;
  const asked =
    prompt.maxTokens ?? (codec.callIdPrefix === undefined ? profile.defaultCompletionTokens : null);
  return Math.max(0, Math.min(asked ?? NO_LIMIT, profile.maxOutputTokens ?? NO_LIMIT, context));
}

function newId({ random, repeat }: AnswerRequest): string {
  const id = random.id();
  return repeat ? new Random([id, repeat]).id() : id;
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
  const isWanted = profile.reasoning === "always" || (effort !== undefined && effort !== "none");
  if (!isWanted || profile.reasoning === "never") return undefined;
  const isCarried = codec.carriesReasoning(profile.dialect);
  const isHidden =
    profile.dialect.hiddenReasoning &&
    profile.reasoning !== "always" &&
    (prompt.hidesReasoning || !isCarried);
  return isCarried || isHidden ? { effort, isHidden } : undefined;
}

function contentParts(content: Content, request: AnswerRequest): Part[] {
  const { callIdPrefix } = request.codec;
  if (callIdPrefix === undefined) return [{ type: "text", pieces: asText(content) }];
  const parts: Part[] = [];
  if (content.text) parts.push({ type: "text", pieces: content.text });
  if (content.refusal) parts.push({ type: "refusal", pieces: content.refusal });
  let hosted = 0;
  for (const { id = callIdPrefix + newId(request), name, pieces } of content.calls ?? []) {
    const { kind, namespace } = request.prompt.tools.find((tool) => tool.name === name) ?? {};
    const part: Part = { type: "tool", id, name, pieces, kind, namespace };
    // A hosted tool has run before the answer begins.
    parts.splice(kind === "hosted" ? hosted++ : parts.length, 0, part);
  }
  return parts;
}

/** Many clients ask for structured output by forcing a tool, and a rule's `json` is then its arguments. */
function asForced(content: Content, { canned, prompt }: AnswerRequest): Content {
  const name = canned?.json === undefined || content.calls || prompt.json ? undefined : answerTool(prompt);
  return name === undefined ? content : { calls: [{ name, pieces: content.text ?? [] }] };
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
  const written = given?.content && asForced(given.content, request);
  const facts = factsOf(profile, prompt.model);
  const limit = outputLimit(request);
  const carriesReasoning = profile.reasoning !== "never" && codec.carriesReasoning(profile.dialect);
  // A rule's reply is sent as written: made-up reasoning would use up its output limit.
  const thinking =
    written || given?.reasoning ? undefined : thinkingFor(request, prompt.effort ?? facts?.defaultEffort);
  let madeAuthor: Author | undefined;
  const author = (): Author => (madeAuthor ??= new Author(prompt, random));

  const choices: Choice[] = [];
  while (choices.length < prompt.choices) {
    const parts = contentParts(written ?? author().content(), request);
    const last = parts.at(-1);
    const natural = last?.type === "tool" && last.kind !== "hosted" ? "tool_calls" : "stop";
    const finish = canned?.finish === "tool_calls" ? natural : (canned?.finish ?? natural);
    const pieces = thinking ? author().reasoning(thinking.effort) : carriesReasoning && given?.reasoning;
    if (pieces && pieces.length > 0) parts.unshift({ type: "reasoning", pieces });
    choices.push(cutOff(parts, finish, limit, prompt.stop));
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
