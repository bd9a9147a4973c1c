import * as z from "zod";
import { jsonReply } from "../../core/reply.js";
import type { JsonObject } from "../../support/json.js";
import { Random } from "../../support/random.js";
import { checkFields, checkModel } from "../admission.js";
import { byType, refuse, shapeCheck } from "../common/validation.js";
import type { Handler } from "../protocol.js";

const CATEGORIES = `harassment harassment/threatening sexual hate hate/threatening illicit illicit/violent
  self-harm/intent self-harm/instructions self-harm sexual/minors violence violence/graphic`.split(/\s+/);
const HIGHEST_SCORE = 0.001;
/** OpenAI documents no limit. This is the one that it has for embeddings. */
const MOST_INPUTS = 2048;

const checkShape = shapeCheck(() => {
  const part = byType({
    text: { text: z.string() },
    image_url: { image_url: z.object({ url: z.string() }) },
  });
  const input = z.union([z.string(), z.array(z.string()), z.array(part)], "expected a string or an array");
  return z.object({ input, model: z.string().nullish() });
});

/** Nothing is judged, so nothing is flagged. */
function resultFor(input: unknown): JsonObject {
  const random = new Random(input);
  const byCategory = (value: () => unknown): JsonObject =>
    Object.fromEntries(CATEGORIES.map((name) => [name, value()]));
  return {
    flagged: false,
    categories: byCategory(() => false),
    category_scores: byCategory(() => random.next() * HIGHEST_SCORE),
    category_applied_input_types: byCategory(() => ["text"]),
  };
}

export const moderations: Handler = (context) => {
  const { body, newId } = context;
  const { input, model } = body;
  if (Array.isArray(input) && input.length > MOST_INPUTS)
    refuse("input", `an array may hold at most ${MOST_INPUTS} inputs`);
  checkShape(body);
  checkFields(context, body, ["input", "model"]);
  if (typeof model === "string") checkModel(context, model);
  // Strings are judged one by one, and parts together.
  const inputs = Array.isArray(input) && typeof input[0] === "string" ? input : [input];
  return () =>
    jsonReply({
      id: `modr-${newId()}`,
      model: model ?? "omni-moderation-latest",
      results: inputs.map(resultFor),
    });
};
