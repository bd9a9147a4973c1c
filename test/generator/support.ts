import { composeAnswer } from "../../src/generator/compose.js";
import { STANDARD_DIALECT } from "../../src/protocols/dialect.js";
import { CODECS } from "../../src/protocols/index.js";
import { leiolai } from "../../src/providers/leiolai.js";
import { Refusal } from "../../src/support/errors.js";
import { Random } from "../../src/support/random.js";

export const PROFILE = {
  name: "acme",
  models: ["small", "large"],
  anyModel: false,
  style: "openai",
  dialect: STANDARD_DIALECT,
  reasoning: "on-request",
  contextTokens: null,
  maxOutputTokens: null,
  continuous: leiolai.continuous,
};

export function compose({
  ask = "What is the weather in Oslo?",
  format = "chat",
  profile = {},
  canned = undefined,
  seed = "seed",
  ...prompt
} = {}) {
  return composeAnswer({
    prompt: {
      model: "small",
      stream: false,
      messages: [{ role: "user", text: ask }],
      tools: [],
      toolChoice: "auto",
      parallelToolCalls: true,
      stop: [],
      choices: 1,
      ...prompt,
    },
    codec: CODECS[format],
    profile: { ...PROFILE, ...profile },
    canned,
    random: new Random(seed),
    inputTokens: 10,
  });
}

export const partsOf = (answer) => answer.choices[0].parts;
export const textOf = (answer) => partsOf(answer).at(-1).pieces.join("");

export function refusalOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
  throw new Error("Nothing was refused");
}
