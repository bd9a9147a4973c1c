import { TABLE } from "./table.js";

export const MODEL_TABLES = ["openai", "anthropic"] as const;
export type ModelTable = (typeof MODEL_TABLES)[number];

export type Feature =
  | "chat"
  | "completions"
  | "reasoning"
  | "images"
  | "audio"
  | "json-schema"
  | "caching"
  | "chat-tools-with-effort"
  | "parallel-calls"
  | "verbosity"
  | "prefill"
  | "sampling"
  | "forced-tools"
  | "system-messages"
  | "adaptive-thinking"
  | "thinking-budget"
  | "thinking-off"
  | "effort"
  | `effort-${string}`;

/** What is known of a model. `scripts/update-models.ts` writes the table. */
export interface ModelFacts {
  /** The most tokens of input, and of output. */
  readonly context?: number | undefined;
  readonly output?: number | undefined;
  /** The dated model that this alias stands for. */
  readonly snapshot?: string | undefined;
  /** Set for OpenAI's reasoning models. */
  readonly defaultEffort?: string | undefined;
  /** The shortest prefix that is cached, in tokens. */
  readonly leastCached?: number | undefined;
  readonly lacks?: readonly Feature[];
}

const TABLES = TABLE as Record<ModelTable, Record<string, ModelFacts>>;

export function modelsIn(name: ModelTable): string[] {
  return Object.keys(TABLES[name]);
}

export function factsOf(
  { modelTable }: { readonly modelTable?: ModelTable | null },
  model: unknown,
): ModelFacts | undefined {
  const isKnown = modelTable && typeof model === "string" && Object.hasOwn(TABLES[modelTable], model);
  return isKnown ? TABLES[modelTable][model] : undefined;
}

/** An unknown model lacks nothing. */
export function lacks(model: ModelFacts | undefined, feature: Feature): boolean {
  return model?.lacks?.includes(feature) ?? false;
}
