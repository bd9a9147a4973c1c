import type { JsonObject } from "../../support/json.js";
import type { Codec } from "../codec.js";
import { objectsIn } from "../common/lenient.js";

const SAFE = { filtered: false, severity: "safe" };
const ALL_SAFE = { hate: SAFE, self_harm: SAFE, sexual: SAFE, violence: SAFE };
const UNDETECTED = { detected: false, filtered: false };
export const FILTERED = { ...ALL_SAFE, violence: { filtered: true, severity: "high" } };
const PASSED = {
  ...ALL_SAFE,
  protected_material_code: UNDETECTED,
  protected_material_text: UNDETECTED,
};
const PROMPT_PASSED = { ...ALL_SAFE, jailbreak: UNDETECTED };
const PROMPT_RESULTS = [{ prompt_index: 0, content_filter_results: PROMPT_PASSED }];
/** The same verdicts, as Responses lists them. */
export const RESPONSE_VERDICTS = Object.entries({ prompt: PROMPT_PASSED, completion: PASSED }).map(
  ([source_type, content_filter_results]) => ({
    blocked: false,
    source_type,
    content_filter_raw: [],
    content_filter_results,
    content_filter_offsets: { start_offset: 0, end_offset: 0, check_offset: 0 },
  }),
);
const FIRST_CHUNK = {
  choices: [],
  created: 0,
  id: "",
  model: "",
  object: "",
  prompt_filter_results: PROMPT_RESULTS,
};

/** A body or a chunk with a verdict on each choice. `passed` is that on a choice which was let through. */
function annotate(body: JsonObject, passed: JsonObject): JsonObject {
  const choices = objectsIn(body.choices).map((choice) => ({
    ...choice,
    content_filter_results: choice.finish_reason === "content_filter" ? FILTERED : passed,
  }));
  return { ...body, choices };
}

const editChunk = (chunk: JsonObject): JsonObject => annotate(chunk, {});

function annotateBody(body: JsonObject): JsonObject {
  return { prompt_filter_results: PROMPT_RESULTS, ...annotate(body, PASSED) };
}

/** Chat or Completions, with the verdicts that Azure's content filter adds. */
export function withContentFilter(codec: Codec): Codec {
  return {
    ...codec,
    usualFirstOutput: codec.usualFirstOutput + 1,
    *encodeStream(answer, context) {
      yield { data: JSON.stringify(FIRST_CHUNK), tokens: 0 };
      yield* codec.encodeStream(answer, { ...context, editChunk });
    },
    *plainToStream({ prompt_filter_results: results, ...body }, context) {
      if (results)
        yield { data: JSON.stringify({ ...FIRST_CHUNK, prompt_filter_results: results }), tokens: 0 };
      yield* codec.plainToStream(body, context);
    },
    encodePlain: (answer, context) =>
      JSON.stringify(annotateBody(JSON.parse(codec.encodePlain(answer, context)))),
    endPlainEarly: (body, finish, keep) => annotateBody(codec.endPlainEarly(body, finish, keep)),
    reader: (context) => codec.reader({ ...context, editChunk }),
  };
}
