import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../core/json.js";
import type { Codec } from "../codec.js";
import { objectsIn } from "../common/lenient.js";

const SAFE = { filtered: false, severity: "safe" };
const ALL_SAFE = { hate: SAFE, self_harm: SAFE, sexual: SAFE, violence: SAFE };
export const FILTERED = { ...ALL_SAFE, violence: { filtered: true, severity: "high" } };
const PROMPT_RESULTS = [
  {
    prompt_index: 0,
    content_filter_results: { ...ALL_SAFE, jailbreak: { detected: false, filtered: false } },
  },
];
const FIRST_CHUNK = {
  choices: [],
  created: 0,
  id: "",
  model: "",
  object: "",
  prompt_filter_results: PROMPT_RESULTS,
};
const FILTER_FINISH = /"finish_reason":"content_filter"/;
const FIRST_CHOICE = '"choices":[{';

/** Edits the JSON as text, which costs far less than parsing each chunk. Inside a string, the quotes would be escaped. */
function annotateChunk<Event extends StreamEvent>(event: Event): Event {
  const results = FILTER_FINISH.test(event.data) ? JSON.stringify(FILTERED) : "{}";
  const at = event.data.indexOf(FIRST_CHOICE) + FIRST_CHOICE.length;
  if (at < FIRST_CHOICE.length) return event;
  return {
    ...event,
    data: `${event.data.slice(0, at)}"content_filter_results":${results},${event.data.slice(at)}`,
  };
}

function annotateBody(body: JsonObject): JsonObject {
  const choices = objectsIn(body.choices).map((choice) => ({
    ...choice,
    content_filter_results: choice.finish_reason === "content_filter" ? FILTERED : ALL_SAFE,
  }));
  return { prompt_filter_results: PROMPT_RESULTS, ...body, choices };
}

/** Chat or Completions, with the verdicts that Azure's content filter adds. */
export function withContentFilter(codec: Codec): Codec {
  return {
    ...codec,
    usualFirstOutput: codec.usualFirstOutput + 1,
    *encodeStream(answer, context) {
      yield { data: JSON.stringify(FIRST_CHUNK), tokens: 0 };
      // Deltas are too many to edit one by one, so they are written with their verdict.
      for (const event of codec.encodeStream(answer, {
        ...context,
        deltaFields: '"content_filter_results":{},',
      }))
        yield event.isOneLine ? event : annotateChunk(event);
    },
    *plainToStream({ prompt_filter_results: results, ...body }, context) {
      if (results)
        yield { data: JSON.stringify({ ...FIRST_CHUNK, prompt_filter_results: results }), tokens: 0 };
      yield* codec.plainToStream(body, context);
    },
    encodePlain: (answer, context) =>
      JSON.stringify(annotateBody(JSON.parse(codec.encodePlain(answer, context)))),
    endPlainEarly: (body, finish, keep) => annotateBody(codec.endPlainEarly(body, finish, keep)),
    reader(context) {
      const reader = codec.reader(context);
      const endEarly = reader.endEarly.bind(reader);
      reader.endEarly = (end) => endEarly(end).map(annotateChunk);
      return reader;
    },
  };
}
