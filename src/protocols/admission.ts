import type { IncomingHttpHeaders } from "node:http";
import { Refusal } from "../support/errors.js";
import type { JsonObject } from "../support/json.js";
import type { Dialect } from "./dialect.js";
import type { ModelTable } from "./models/facts.js";

/** The settings of a provider that decide what it accepts. */
export interface Policy {
  readonly name: string;
  readonly models: readonly string[];
  readonly anyModel: boolean;
  readonly anyField: boolean;
  readonly providerChecks: boolean;
  readonly lenient: boolean;
  readonly dialect: Dialect;
  readonly modelTable: ModelTable | null;
  readonly shownLimits: { readonly requests: number; readonly tokens: number } | null;
  readonly efforts: readonly string[] | null;
  readonly responsesFields: readonly string[] | null;
}

/** What a request is judged by, beyond its format's shape. */
export interface Checks {
  readonly provider: Policy;
  readonly headers: IncomingHttpHeaders;
  /** The stored items that come before the request's own, if it refers to some and they are known. */
  readonly history?: readonly JsonObject[] | undefined;
}

export interface Overflow {
  readonly tokens: number;
  readonly limit: number;
  /** The field of the request that holds the conversation. */
  readonly param: string;
}

/** What every API refuses, each in its own words and with its own status. */
export interface Refusals {
  missingKey(): Refusal;
  /** `advice` is a sentence or two for the end of the message, with a space in front. */
  unknownModel(model: string, advice: string, provider: Policy): Refusal;
  unknownField(path: string): Refusal;
  contextOverflow(overflow: Overflow): Refusal;
}

/** As OpenAI's Chat Completions has them, which most other APIs copy. */
export const USUAL_REFUSALS: Refusals = {
  missingKey: () =>
    new Refusal(
      401,
      "No API key was given. Send any key, as 'Authorization: Bearer KEY' or 'x-api-key: KEY'.",
    ),
  unknownModel: (model, advice, { providerChecks }) =>
    new Refusal(404, `The model \`${model}\` does not exist or you do not have access to it.${advice}`, {
      param: providerChecks ? undefined : "model",
      code: "model_not_found",
    }),
  unknownField: (path) =>
    new Refusal(400, `Unknown parameter: '${path}'.`, { param: path, code: "unknown_parameter" }),
  contextOverflow: ({ tokens, limit, param }) =>
    new Refusal(
      400,
      `This model's maximum context length is ${limit} tokens. However, your ${param} resulted in ${tokens} tokens. Please reduce the length of the ${param}.`,
      { param, code: "context_length_exceeded" },
    ),
};

/** A style or a codec. */
export type Worded = object & { readonly refusals?: Partial<Refusals> | undefined };

export function refusalsOf(style: Worded, codec?: Worded): Refusals {
  return { ...USUAL_REFUSALS, ...codec?.refusals, ...style.refusals };
}

/** A handler's context will do. */
interface Judge {
  readonly provider: Policy;
  readonly style: Worded;
  readonly codec?: Worded | undefined;
}

const QUOTED_CHARS = 100;
const LISTED_MODELS = 12;

/** Refuses a model that the provider lacks, unless it takes any. */
export function checkModel({ provider, style, codec }: Judge, model: string, advice = ""): void {
  const { name, models, anyModel } = provider;
  if (anyModel || models.includes(model)) return;
  const served = models.length > LISTED_MODELS ? advice : ` ${name} serves ${models.join(", ")}.${advice}`;
  throw refusalsOf(style, codec).unknownModel(model.slice(0, QUOTED_CHARS), served, provider);
}

/** Refuses a field of `body` that is not one of `known`, unless the provider takes any. */
export function checkFields({ provider, style }: Judge, body: JsonObject, known: readonly string[]): void {
  const unknown = provider.anyField ? undefined : Object.keys(body).find((field) => !known.includes(field));
  if (unknown !== undefined) throw refusalsOf(style).unknownField(unknown.slice(0, QUOTED_CHARS));
}
