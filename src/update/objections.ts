import type { Take } from "../cassettes/schema.js";
import type { Turn } from "../cassettes/turn.js";
import type { Contrast } from "../changes/contrast.js";
import type { Gist } from "../changes/gist.js";
import type { ToolPart } from "../core/answer.js";
import { piecesOfType } from "../core/answer.js";
import { lastUserText, type Prompt } from "../core/prompt.js";
import { estimateTokens } from "../core/tokens.js";
import { SchemaBudget } from "../generator/schema/budget.js";
import { conforms } from "../generator/schema/conforms.js";
import { SchemaDocument } from "../generator/schema/document.js";
import type { Decoded, DecodedChoice } from "../protocols/codec.js";
import { messageOf, Refusal } from "../support/errors.js";
import { canonicalJson, tryParse } from "../support/json.js";
import { answerOf } from "./answers.js";

/** A real model does not always keep to its schema, so only what has changed is held against an answer. */
const hasChanged = (old: unknown, now: unknown): boolean => canonicalJson(old) !== canonicalJson(now);

/** An answer that cannot be checked is not known to fit. */
function fits(schema: unknown, value: unknown): boolean {
  if (value === undefined) return false;
  try {
    const budget = new SchemaBudget();
    const document = new SchemaDocument(schema, budget);
    const check = (): boolean => conforms(schema, value, document);
    return document.hasPatterns ? budget.timed(check) : check();
  } catch {
    return false;
  }
}

function* againstCalls(calls: readonly ToolPart[], old: Prompt, now: Prompt): Generator<string> {
  for (const { name, pieces } of calls) {
    const [was, tool] = [old, now].map(({ tools }) => tools.find((offered) => offered.name === name));
    const input = tool?.kind === "freeform" ? pieces.join("") : tryParse(pieces.join("") || "{}");
    if (was && !tool) yield `calls the tool \`${name}\`, which is gone`;
    else if (tool && hasChanged(was?.parameters, tool.parameters) && !fits(tool.parameters, input))
      yield `calls the tool \`${name}\` with arguments that break its new schema`;
  }
  if (calls.length > 1 && old.parallelToolCalls && !now.parallelToolCalls)
    yield "makes several calls at once, which the request now forbids";
  const choice = now.toolChoice;
  if (!hasChanged(old.toolChoice, choice)) return;
  if (choice === "none" && calls.length > 0) yield "calls a tool, which the request now forbids";
  if (choice === "required" && calls.length === 0) yield "calls no tool, which the request now requires";
  if (typeof choice === "object" && (calls.length === 0 || calls.some(({ name }) => name !== choice.name)))
    yield `does not just call the tool \`${choice.name}\`, which the request now requires`;
}

function* againstChoice({ parts, finish }: DecodedChoice, old: Prompt, now: Prompt): Generator<string> {
  const calls = parts.filter((part) => part.type === "tool");
  const text = piecesOfType(parts, "text").join("");
  yield* againstCalls(calls, old, now);
  const isAnswer = calls.length === 0 && !parts.some(({ type }) => type === "refusal");
  if (now.json && isAnswer && (!old.json || hasChanged(old.json.schema, now.json.schema))) {
    if (tryParse(text) === undefined) yield "is not JSON, which the request now requires";
    else if (!fits(now.json.schema ?? true, tryParse(text))) yield "is JSON that breaks the new schema";
  }
  const stop = now.stop.find((sequence) => !old.stop.includes(sequence) && text.includes(sequence));
  if (stop !== undefined) yield `runs past the new stop sequence ${JSON.stringify(stop)}`;
  if (finish === "length" && (now.maxTokens ?? Infinity) > (old.maxTokens ?? Infinity))
    yield "was cut off at a limit of tokens that has since been raised";
}

/** Why the answer to one prompt cannot be the answer to another, if it cannot. */
function objectionToAnswer({ choices, usage }: Decoded, old: Prompt, now: Prompt): string | undefined {
  const [reason] = choices.flatMap((choice) => [...againstChoice(choice, old, now)]);
  if (reason) return `the recorded answer ${reason}`;
  if (old.choices !== now.choices)
    return `the request asks for ${now.choices} choices, and not for ${old.choices}`;
  const output =
    usage?.output ??
    estimateTokens(choices.flatMap(({ parts }) => parts.flatMap(({ pieces }) => pieces)).join(""));
  const limit = now.maxTokens ?? Infinity;
  if (limit < (old.maxTokens ?? Infinity) && output > limit * choices.length)
    return `the recorded answer is longer than the new limit of ${limit} tokens`;
  return undefined;
}

function faultOf({ operation: { codec, body } }: Gist): string | undefined {
  try {
    codec?.validate(body);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return messageOf(error);
    throw error;
  }
}

/** A change that breaks the request must not be made green by an answer from before it. */
function objectionToRequest(before: Gist, after: Gist): string | undefined {
  const fault = faultOf(after);
  // A provider that took the recorded request is more lenient than we know.
  const wasTaken = fault && faultOf(before);
  return fault && !wasTaken
    ? `the provider would refuse the request: ${fault.replace(/\.$/, "")}`
    : undefined;
}

/** Why a recording cannot answer a request that is a later form of its own, if it cannot. */
export function objectionTo({
  turn,
  before,
  unmatched: { gist: after },
  changes,
}: Contrast<Turn>): string | undefined {
  const setup = changes().filter(({ kind }) => kind === "setup");
  const [old, now] = [before.prompt, after.prompt];
  if (now?.readsAloud && old && lastUserText(old) !== lastUserText(now))
    return "the recorded speech says other words";
  if (!old || !now || after.operation.codec?.isMedia) {
    // A vector, a picture or a voice is what its model and settings made it.
    const change = after.operation.action && setup.find(({ part }) => part !== "provider");
    return change ? `the recorded answer depends on ${change.subject}` : undefined;
  }
  const againstTake = (take: Take): string | undefined => {
    const answer = answerOf(turn.operation, take);
    if (answer) return objectionToAnswer(answer, old, now);
    const change = setup.find(({ part }) => part !== "instructions" && part !== "tools");
    return change && `the recorded answer is an error, which may have depended on ${change.subject}`;
  };
  // Only these can break an answer, and a changed system prompt need not pay for decoding one.
  if (changes().every(({ part }) => part === "instructions")) return objectionToRequest(before, after);
  return objectionToRequest(before, after) ?? turn.playedTakes().map(againstTake).find(Boolean);
}
