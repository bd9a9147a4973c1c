import { Refusal } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { asObject } from "../common/lenient.js";
import { listOf } from "./fields.js";
import { versionOf } from "./model-version.js";
import { isModel } from "./prompt.js";

/** Neighbouring contents of one side. A client that streamed may keep each chunk as a content of its own. */
interface SideContents {
  readonly isModel: boolean;
  /** The index of its first content. */
  readonly position: number;
  readonly parts: JsonObject[];
}

function stepsOf(contents: readonly JsonObject[]): SideContents[] {
  const steps: SideContents[] = [];
  for (const [position, content] of contents.entries()) {
    if (steps.at(-1)?.isModel !== isModel(content))
      steps.push({ isModel: isModel(content), position, parts: [] });
    for (const part of listOf(content.parts)) steps.at(-1)?.parts.push(part);
  }
  return steps;
}

const callsIn = (step?: SideContents): JsonObject[] =>
  step?.parts.filter(({ functionCall }) => asObject(functionCall).name) ?? [];
const resultsIn = (step: SideContents): JsonObject[] =>
  step.parts.filter(({ functionResponse }) => functionResponse);

function checkResults(step: SideContents, before: SideContents | undefined): void {
  const results = resultsIn(step).length;
  // The calls that the first content answers may be in a cached content.
  if (results === 0 || !before || results === callsIn(before).length) return;
  throw new Refusal(
    400,
    callsIn(before).length === 0
      ? "Please ensure that function response turn comes immediately after a function call turn."
      : "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
  );
}

/** Since the user last wrote, the first call of each step must come back with its signature. */
function checkSignatures(steps: readonly SideContents[]): void {
  const start = steps.findLastIndex((step) => !step.isModel && step.parts.some(({ text }) => text));
  for (const step of steps.slice(start + 1)) {
    const [call] = callsIn(step);
    if (!call || call.thoughtSignature) continue;
    throw new Refusal(
      400,
      `Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly. Additional data, function call \`${asObject(call.functionCall).name}\`, position ${step.position + 1}.`,
    );
  }
}

export function checkConversation(contents: readonly JsonObject[], model: unknown): void {
  const steps = stepsOf(contents);
  for (const [index, step] of steps.entries()) if (!step.isModel) checkResults(step, steps[index - 1]);
  if (versionOf(model) >= 3 && !String(model).includes("-image")) checkSignatures(steps);
}
