import { type Answer, type Choice, CREATED_BASE, type Part, type Usage } from "../core/answer.js";
import type { Prompt } from "../core/prompt.js";
import type { Random } from "../core/random.js";
import type { Codec } from "../protocols/codec.js";
import type { Profile } from "../providers/profile.js";
import { Author } from "./author.js";
import { asText, type CannedReply, type Content, splitReply } from "./canned-reply.js";
import { countTokens, cutOff } from "./cutoff.js";

const CREATED_SPREAD = 30 * 24 * 3600;
const NO_LIMIT = Number.POSITIVE_INFINITY;

interface AnswerRequest {
  readonly prompt: Prompt;
  readonly codec: Codec;
  readonly profile: Profile;
  readonly canned: CannedReply | undefined;
  readonly random: Random;
  readonly inputTokens: number;
}

function outputLimit({ prompt, codec, profile, inputTokens }: AnswerRequest): number {
  const context = (profile.contextTokens ?? NO_LIMIT) - inputTokens;
  const asked = prompt.maxTokens ?? (codec.format === "completions" ? profile.defaultCompletionTokens : null);
  return Math.max(0, Math.min(asked ?? NO_LIMIT, profile.maxOutputTokens ?? NO_LIMIT, context));
}

function carriesReasoning({ codec, profile }: AnswerRequest): boolean {
  return profile.reasoning !== "never" && codec.carriesReasoning(profile.dialect);
}

function wantsReasoning({ prompt: { effort }, profile: { reasoning } }: AnswerRequest): boolean {
  return reasoning === "always" || (effort !== undefined && effort !== "none");
}

function contentParts(content: Content, { codec: { callIdPrefix }, random }: AnswerRequest): Part[] {
  if (callIdPrefix === undefined) return [{ type: "text", pieces: asText(content) }];
  const parts: Part[] = [];
  if (content.text) parts.push({ type: "text", pieces: content.text });
  if (content.refusal) parts.push({ type: "refusal", pieces: content.refusal });

  for (const { id, name, pieces } of content.calls ?? []) {
    parts.push({ type: "tool", id: id ?? callIdPrefix + random.id(), name, pieces });
  }
  return parts;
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
  const { prompt, canned, random } = request;
  const id = random.id();
  const created = CREATED_BASE + random.integer(0, CREATED_SPREAD);
  const given = canned && splitReply(canned);
  const limit = outputLimit(request);
  let madeAuthor: Author | undefined;
  const author = (): Author => (madeAuthor ??= new Author(prompt, random));

  const choices: Choice[] = [];
  while (choices.length < prompt.choices) {
    const parts = contentParts(given?.content ?? author().content(), request);
    const natural = parts.at(-1)?.type === "tool" ? "tool_calls" : "stop";
    const finish = canned?.finish === "tool_calls" ? natural : (canned?.finish ?? natural);
    if (carriesReasoning(request)) {
      // A rule's reply is sent as written: made-up reasoning would use up its output limit.
      const isMadeUp = !given?.content && wantsReasoning(request);
      const pieces = given?.reasoning ?? (isMadeUp ? author().reasoning() : []);
      if (pieces.length > 0) parts.unshift({ type: "reasoning", pieces });
    }
    choices.push(cutOff(parts, finish, limit, prompt.stop));
  }
  return { id, model: prompt.model, created, choices, usage: usageOf(choices, request) };
}
