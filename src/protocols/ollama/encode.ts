import type { Answer, Finish, Part, Usage } from "../../core/answer.js";
import { piecesOfType } from "../../core/answer.js";
import { estimateTokens } from "../../core/tokens.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { EncodedEvent } from "../codec.js";
import { aroundSlots, deltaWriter, SLOT } from "../common/events.js";
import { asObject } from "../common/lenient.js";
import { deltasOf, InputPieces, jsonPieces, Pieces } from "../common/pieces.js";
import { isoTime } from "../common/time.js";
import type { Layout, Output } from "./layout.js";

/** Made up, so that the same answer is the same in every run. Clients divide by them. */
const LOAD_NS = 30_000_000;
const NS_PER_INPUT_TOKEN = 1_000_000;
const NS_PER_OUTPUT_TOKEN = 10_000_000;

/** The fields of a last line. Ollama has no content filter, and no reason of its own for tool calls. */
export function endingOf(finish: Finish, { input, output }: Usage): JsonObject {
  const [reading, writing] = [input * NS_PER_INPUT_TOKEN, output * NS_PER_OUTPUT_TOKEN];
  return {
    done: true,
    done_reason: finish === "length" ? "length" : "stop",
    total_duration: LOAD_NS + reading + writing,
    load_duration: LOAD_NS,
    prompt_eval_count: input,
    prompt_eval_duration: reading,
    eval_count: output,
    eval_duration: writing,
  };
}

export function headOf({ model, created }: Answer): JsonObject {
  return { model, created_at: isoTime(created) };
}

/** A refusal is text. The format has one choice. */
export function bodyOf(layout: Layout, answer: Answer): JsonObject {
  const { parts = [], finish = "stop" } = answer.choices[0] ?? {};
  const joined = (...types: Part["type"][]): Pieces => new Pieces(piecesOfType(parts, ...types));
  const thinking = joined("reasoning");
  const calls = parts
    .filter((part) => part.type === "tool")
    .map(({ id, name, pieces }, index) => ({
      id,
      function: { index, name, arguments: new InputPieces(pieces) },
    }));
  const output = {
    text: joined("text", "refusal"),
    thinking: thinking.list.length > 0 ? thinking : undefined,
    calls,
  };
  return { ...headOf(answer), ...layout.write(output), ...endingOf(finish, answer.usage) };
}

/** A call's arguments as JSON text, in the pieces that they were made in. */
export function argumentsOf(call: JsonObject): readonly string[] {
  return jsonPieces(asObject(call.function).arguments).list;
}

/** Each call comes whole, on a line of its own. */
export function* streamLines(layout: Layout, body: JsonObject): Generator<EncodedEvent> {
  const { model, created_at } = body;
  const { text, thinking, calls = [] } = layout.read(body);
  const line = (output: Output): JsonObject => ({ model, created_at, ...layout.write(output), done: false });
  for (const [field, whole] of Object.entries({ thinking, text })) {
    const [before = "", after = ""] = aroundSlots(line({ [field]: SLOT }));
    const delta = deltaWriter(before, after);
    for (const piece of deltasOf(whole)) yield delta(piece);
  }
  for (const call of calls) {
    const tokens = argumentsOf(call).reduce((sum, piece) => sum + estimateTokens(piece), 0);
    yield { data: stringifyExact(line({ calls: [call] })), tokens };
  }
  yield { data: stringifyExact({ ...body, ...layout.write({}) }), tokens: 0 };
}
