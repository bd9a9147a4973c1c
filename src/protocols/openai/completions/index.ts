import type { JsonObject } from "../../../support/json.js";
import { emptyRecord } from "../../common/lenient.js";
import { textParts, wholeText } from "../../common/pieces.js";
import { chunkCodec } from "../chunks/codec.js";
import type { ChoiceDraft } from "../chunks/format.js";
import { mergeDelta } from "../chunks/merge.js";
import { completionsLayout } from "./conversation-layout.js";
import { bodyOf, choiceEvents } from "./encode.js";
import { readPrompt, validate } from "./request.js";

function draft(index: number): ChoiceDraft {
  const fields = emptyRecord();
  return {
    // Together repeats the text as a Chat delta.
    add({ delta, ...choice }, count): void {
      mergeDelta(fields, choice);
      count(choice.text, "text");
    },
    plain: (): JsonObject => ({ text: "", index, logprobs: null, finish_reason: null, ...fields }),
  };
}

export const completionsCodec = chunkCodec({
  // Each prompt of a batch has the context to itself.
  liftsContext: ({ prompt }) => Array.isArray(prompt),
  format: "completions",
  conversation: completionsLayout,
  usualFirstOutput: 1,
  callIdPrefix: undefined,
  carriesReasoning: () => false,
  plainObject: "text_completion",
  chunkObject: "text_completion",
  validate,
  readPrompt,
  bodyOf,
  choiceEvents,
  finishingChoices: (index, finish) => [{ text: "", index, logprobs: null, finish_reason: finish }],
  draft,
  partsOf: (choice) => textParts("text", choice.text),
  trim: (choice, allowance) => ({ ...choice, text: allowance.take(wholeText(choice.text)) }),
});
