import { bytesOf } from "../../core/frame.js";
import { inputTokens } from "../../core/tokens.js";
import { followerFor } from "../position.js";
import { addChunk, type Quirk, rewriteEvents } from "./rewrite.js";

export const emptyChoices: Quirk = {
  description: "The stream opens with a chunk whose choices list is empty, as on Azure.",
  formats: ["chat", "completions"],
  apply: (reply, injection) =>
    addChunk(reply, injection, "before", ({ id, object, created, model }) => ({
      id,
      object,
      created,
      model,
      choices: [],
      prompt_filter_results: [{ prompt_index: 0, content_filter_results: {} }],
    })),
};

export const noDelta: Quirk = {
  description: "A chunk has a choice with no delta in it.",
  formats: ["chat"],
  apply: (reply, injection) =>
    addChunk(reply, injection, "after", ({ id, object, created, model }) => ({
      id,
      object,
      created,
      model,
      choices: [{ index: 0, finish_reason: null, content_filter_results: {} }],
    })),
};

export const runningUsage: Quirk = {
  description: "Every chunk carries the usage so far, so adding them up counts too much.",
  formats: ["chat", "completions"],
  apply(reply, injection) {
    const follower = followerFor(reply.framing, injection);
    const { codec, body } = injection.operation;
    const input = codec ? inputTokens(codec.readPrompt(body)) : 0;
    let output = 0;
    return rewriteEvents(reply, injection, (chunk, frame) => {
      output += follower.push(bytesOf(frame));
      if (!chunk.choices) return;
      chunk.usage ??= { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    });
  },
};
