// Rewrites the model table from LiteLLM's model_prices_and_context_window.json (MIT licence, Berri AI).
// Usage: npx tsx scripts/update-models.ts [FILE or URL]
import { readFileSync, writeFileSync } from "node:fs";
import type { Feature, ModelFacts } from "../src/protocols/models/facts.js";

const SOURCE = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const TABLE = "src/protocols/models/table.ts";
const DATE = /-(?:\d{4}-\d\d-\d\d|\d{8})$/;
/** Aliases with several snapshots, or none by date, as recorded traffic resolves them. */
const SNAPSHOTS: Record<string, string> = {
  "gpt-4o": "gpt-4o-2024-08-06",
  "gpt-4": "gpt-4-0613",
  "gpt-3.5-turbo": "gpt-3.5-turbo-0125",
};
const EFFORTS = ["none", "minimal", "low", "medium", "xhigh", "max"] as const;

/** The models that lack an effort, where the data does not say so. */
const LACKING: Record<string, RegExp> = {
  none: /^o\d|^gpt-5(?:\.1)?-codex/,
  minimal: /^o\d|^gpt-5-codex|^gpt-5\.\d/,
  medium: /^gpt-5-pro/,
  xhigh: /^gpt-5(?:\.1)?-codex(?!-max)/,
  max: /^o\d|^gpt-5(?:\.[1-5])?(?:-|$)/,
};

type Entry = Record<string, unknown>;
type Lacks = Partial<Record<Feature, unknown>>;

/** A flag that the data leaves out proves nothing, so only an explicit one, or a closed family, counts. */
function openaiLacks(name: string, entry: Entry): Lacks {
  const isOld = /^gpt-(?:3\.5|4(?:$|-\d))/.test(name);
  const version = Number(/^gpt-(\d+(?:\.\d)?)/.exec(name)?.[1]);
  return {
    chat: entry.mode === "responses" || entry.mode === "completion",
    completions: entry.mode === "chat" && isOld,
    reasoning: version < 5,
    images: entry.supports_vision === false || isOld,
    audio: !entry.supports_audio_input && (version < 6 || /^o\d/.test(name)),
    "json-schema": isOld || /^gpt-4-turbo|^gpt-4o-2024-05-13/.test(name),
    caching: isOld || /^gpt-4-turbo/.test(name),
    "chat-tools-with-effort": version >= 5.4,
    "parallel-calls": /^o\d/.test(name),
    verbosity: /^o\d|^gpt-5(?:\.[12])?-codex/.test(name),
    ...Object.fromEntries(
      EFFORTS.map((level) => [
        `effort-${level}`,
        entry[`supports_${level}_reasoning_effort`] === false || LACKING[level]?.test(name),
      ]),
    ),
  };
}

function anthropicLacks(name: string, entry: Entry): Lacks {
  const isAdaptive = entry.supports_adaptive_thinking === true;
  return {
    prefill: entry.supports_assistant_prefill === false,
    sampling: entry.supports_sampling_params === false,
    "forced-tools": entry.supports_forced_tool_use === false,
    "system-messages": !entry.supports_mid_conversation_system,
    "adaptive-thinking": !isAdaptive,
    "thinking-budget": isAdaptive && !entry.supports_legacy_thinking && !name.endsWith("preview"),
    "thinking-off": entry.thinking_always_on === true,
    effort: !entry.supports_output_config,
    "effort-xhigh": entry.supports_output_config && !entry.supports_xhigh_reasoning_effort,
    "effort-max": entry.supports_output_config && !entry.supports_max_reasoning_effort,
  };
}

function factsOf(name: string, entry: Entry, names: readonly string[]): ModelFacts {
  if (!["chat", "responses", "completion"].includes(entry.mode as string)) return {};
  const isAnthropic = entry.litellm_provider === "anthropic";
  const dated = names.filter((other) => DATE.test(other) && other.replace(DATE, "") === name);
  const context = entry.max_input_tokens as number | undefined;
  const reasons = !isAnthropic && entry.supports_reasoning && !/chat|computer-use/.test(name);
  const lacks = Object.entries((isAnthropic ? anthropicLacks : openaiLacks)(name, entry));
  return {
    context,
    // The smallest models may fill their whole context with output.
    output:
      context !== undefined && context <= 8192 ? context : (entry.max_output_tokens as number | undefined),
    // From adaptive thinking on, Claude's names have no date and are not aliases.
    snapshot:
      SNAPSHOTS[name] ?? (dated.length === 1 && !entry.supports_adaptive_thinking ? dated[0] : undefined),
    defaultEffort: reasons ? ((entry.default_reasoning_effort as string | undefined) ?? "medium") : undefined,
    leastCached: entry.prompt_cache_min_tokens as number | undefined,
    lacks: lacks.flatMap(([feature, isLacking]) => (isLacking ? (feature as Feature) : [])),
  };
}

const source = process.argv[2] ?? SOURCE;
const data: Record<string, Entry> = JSON.parse(
  /^https?:/.test(source) ? await (await fetch(source)).text() : readFileSync(source, "utf8"),
);
const tables = ["openai", "anthropic"].map((maker) => {
  const names = Object.keys(data)
    .filter(
      (name) =>
        !/[/:]/.test(name) && String(data[name]?.litellm_provider).replace("text-completion-", "") === maker,
    )
    .sort();
  if (names.length === 0) throw new Error(`${source} has no models of ${maker}`);
  const rows = names.map(
    (name) => `    "${name}": ${JSON.stringify(factsOf(name, data[name] as Entry, names))}`,
  );
  return `  ${maker}: {\n${rows.join(",\n")},\n  },`;
});
writeFileSync(
  TABLE,
  `/*! The facts below are from LiteLLM's model_prices_and_context_window.json. Copyright (c) 2023 Berri AI, MIT licence. */
// Written by scripts/update-models.ts.

// biome-ignore format: a model to a line keeps a refresh readable in a diff.
export const TABLE = {
${tables.join("\n")}
};
`,
);
