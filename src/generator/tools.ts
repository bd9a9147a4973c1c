import type { Prompt, Tool } from "../core/prompt.js";
import { type Topic, wordsOf } from "./topic.js";

const MOST_CALLS = 3;
const STEM_CHARS = 5;
const DESCRIPTION_CHARS = 300;
const NAME_WEIGHT = 3;

/** Cut short, so that "forecasts" meets "getForecast". */
function stems(text: string): string[] {
  return wordsOf(text.replace(/([a-z])([A-Z])/g, "$1 $2")).map((word) =>
    word.toLowerCase().replace(/s$/, "").slice(0, STEM_CHARS),
  );
}

/**
 * The tools to call now: the best fit, and beside it any whose name answers another part of the prompt.
 * `answered` names the tools whose results are back.
 */
export function chooseTools(
  { tools, toolChoice, parallelToolCalls }: Prompt,
  topic: Topic,
  answered: readonly (string | undefined)[],
): Tool[] {
  if (toolChoice === "none" || tools.length === 0) return [];
  if (typeof toolChoice === "object") return tools.filter(({ name }) => name === toolChoice.name).slice(0, 1);
  if (toolChoice === "auto" && answered.length > 0) return [];

  // An agent that always requires a call ends by way of a tool that it has not used yet.
  const used = new Set(answered);
  const unused = tools.filter(({ name }) => !used.has(name));
  const wanted = new Set(stems(topic.keywords.join(" ")));
  const matches = (text: string): string[] => stems(text).filter((stem) => wanted.has(stem));
  const ranked = (unused.length > 0 ? unused : tools)
    .map((tool) => {
      const named = matches(tool.name);
      const described = new Set(matches(tool.description?.slice(0, DESCRIPTION_CHARS) ?? ""));
      return { tool, named, score: named.length * NAME_WEIGHT + described.size };
    })
    .sort((a, b) => b.score - a.score);

  const chosen: Tool[] = [];
  for (const { tool, named } of ranked) {
    if (chosen.length > 0 && !named.some((stem) => wanted.has(stem))) continue;
    if (chosen.push(tool) === (parallelToolCalls ? MOST_CALLS : 1)) break;
    for (const stem of named) wanted.delete(stem);
  }
  return chosen;
}
