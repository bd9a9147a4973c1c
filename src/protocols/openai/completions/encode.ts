import type { Answer, Usage } from "../../../core/answer.js";
import { piecesOfType } from "../../../core/answer.js";
import { estimateTokens } from "../../../core/tokens.js";
import type { JsonObject } from "../../../support/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { SLOT } from "../../common/events.js";
import { deltasOf, Pieces } from "../../common/pieces.js";
import type { Dialect } from "../../dialect.js";
import type { ChoiceWriter } from "../chunks/format.js";
import { logprobsOf } from "../logprobs.js";

function usageOf({ input, output }: Usage): JsonObject {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}

function legacyLogprobs(pieces: readonly string[], top: number): JsonObject {
  const entries = logprobsOf(pieces, Math.max(top, 1));
  let end = 0;
  return {
    tokens: pieces,
    token_logprobs: entries.map(({ logprob }) => logprob),
    top_logprobs: entries.map(({ top_logprobs }) =>
      Object.fromEntries(top_logprobs.map(({ token, logprob }) => [token, logprob])),
    ),
    text_offset: pieces.map(({ length }) => {
      end += length;
      return end - length;
    }),
  };
}

/** The format has only text: a refusal becomes text, and reasoning and tool calls are left out. */
export function bodyOf(answer: Answer, { request }: CodecContext): JsonObject {
  return {
    id: `cmpl-${answer.id}`,
    object: "text_completion",
    created: answer.created,
    model: answer.model,
    choices: answer.choices.map(({ parts, finish }, index) => {
      const pieces = piecesOfType(parts, "text", "refusal");
      const reason = finish === "tool_calls" ? "stop" : finish;
      const logprobs = typeof request.logprobs === "number" ? legacyLogprobs(pieces, request.logprobs) : null;
      return { text: new Pieces(pieces), index, logprobs, finish_reason: reason };
    }),
    usage: usageOf(answer.usage),
  };
}

export function* choiceEvents(
  choice: JsonObject,
  writer: ChoiceWriter,
  dialect: Dialect,
): Generator<EncodedEvent> {
  const pieces = deltasOf(choice.text);
  // At the output limit, OpenAI sends the last token and the finish_reason together.
  const endsWithText = choice.finish_reason === "length" && !dialect.completionsEmptyFinish;
  const delta = writer.deltas({ text: SLOT, index: choice.index, logprobs: null, finish_reason: null });
  for (const piece of endsWithText ? pieces.slice(0, -1) : pieces) yield delta(piece);
  const text = endsWithText ? (pieces.at(-1) ?? "") : "";
  yield { ...writer.finish({ ...choice, text }), tokens: estimateTokens(text) };
}
