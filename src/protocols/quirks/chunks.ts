import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Quirk } from "./quirk.js";

/** The default limit of common line scanners, such as Go's. */
const LINE_LIMIT = 64 * 1024;

function besideFirst(fields: JsonObject): Quirk["before"] {
  return ({ id, object, created, model }, { isFirst }) =>
    isFirst ? { data: stringifyExact({ id, object, created, model, ...fields }) } : undefined;
}

export const longLine: Quirk = {
  description: "The first event is padded past 64 KiB, which overflows common line readers.",
  editor:
    () =>
    (data, { isFirst }) => {
      if (isFirst) data.padding = "x".repeat(LINE_LIMIT);
    },
};

export const emptyChoices: Quirk = {
  description: "The stream opens with a chunk whose choices list is empty, as on Azure.",
  formats: ["chat", "completions"],
  before: besideFirst({
    choices: [],
    prompt_filter_results: [{ prompt_index: 0, content_filter_results: {} }],
  }),
};

export const noDelta: Quirk = {
  description: "A chunk has a choice with no delta in it.",
  formats: ["chat"],
  after: besideFirst({ choices: [{ index: 0, finish_reason: null, content_filter_results: {} }] }),
};

export const runningUsage: Quirk = {
  description: "Every chunk carries the usage so far, so adding them up counts too much.",
  formats: ["chat", "completions"],
  editor:
    () =>
    (chunk, { inputTokens: input, outputTokens: output }) => {
      if (chunk.choices)
        chunk.usage ??= { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    },
};
