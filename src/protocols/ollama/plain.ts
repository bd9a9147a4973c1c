import type { Finish, Part } from "../../core/answer.js";
import type { JsonObject } from "../../support/json.js";
import type { Decoded } from "../codec.js";
import { Allowance } from "../common/allowance.js";
import { asNumber, asObject, asString, errorMessage } from "../common/lenient.js";
import { readToolPart } from "../common/parts.js";
import { jsonPieces, textParts, wholeText } from "../common/pieces.js";
import { argumentsOf, endingOf } from "./encode.js";
import type { Layout, Output } from "./layout.js";

function partsOf({ text, thinking, calls = [] }: Output): Part[] {
  const tools = calls.map(({ id, function: call }) =>
    readToolPart(id, asObject(call).name, jsonPieces(asObject(call).arguments)),
  );
  return [...textParts("reasoning", thinking), ...textParts("text", text), ...tools];
}

function finishOf({ done, done_reason }: JsonObject, { calls }: Output): Finish | undefined {
  if (done !== true) return undefined;
  if (done_reason === "length") return "length";
  return calls?.length ? "tool_calls" : "stop";
}

export function decodePlain(layout: Layout, body: JsonObject): Decoded {
  const output = layout.read(body);
  const choice = {
    parts: partsOf(output),
    finish: finishOf(body, output),
    finishReason: asString(body.done_reason),
  };
  const count = asNumber(body.eval_count);
  return {
    model: asString(body.model),
    choices: output.text === undefined ? [] : [choice],
    usage:
      count === undefined
        ? undefined
        : { input: asNumber(body.prompt_eval_count) ?? 0, output: count, reasoning: 0 },
    error: errorMessage(body.error),
  };
}

export function endPlainEarly(layout: Layout, body: JsonObject, finish: Finish, keep: number): JsonObject {
  const output = layout.read(body);
  const allowance = new Allowance(partsOf(output), keep);
  const thinking = allowance.take(wholeText(output.thinking)) || undefined;
  const text = allowance.take(wholeText(output.text));
  const calls = allowance.takeEach(output.calls ?? [], (call) => {
    allowance.take(argumentsOf(call).join(""));
    return allowance.isSpent ? undefined : call;
  });
  const { input = 0, output: count = 0 } = decodePlain(layout, body).usage ?? {};
  const usage = { input, output: Math.ceil(count * keep), reasoning: 0 };
  return { ...body, ...layout.write({ text, thinking, calls }), ...endingOf(finish, usage) };
}
