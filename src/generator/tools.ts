import type { Prompt, Tool, ToolResult } from "../core/prompt.js";
import { asArray, asObject } from "../protocols/common/lenient.js";
import { mayHarm, namesEffect } from "./harm.js";
import { type Topic, wordsOf } from "./topic.js";

const MOST_CALLS = 3;
const STEM_CHARS = 5;
const DESCRIPTION_CHARS = 300;
const NAME_WEIGHT = 3;
const RESULT_CHARS = 400;
/** How agent frameworks and MCP servers tell a model that they could not use its arguments. */
const BAD_ARGUMENTS =
  /invalid (?:tool |function )?(?:json|arg|input|param)|validation ?(?:error|failed)|(?:failed to|could not|unable to|error) pars|(?:arguments?|input|parameters?)\b[^.\n]{0,40}\b(?:invalid|malformed|not valid)|(?:malformed|bad|not valid) (?:json|arg)|missing (?:\d+ )?required|did not match expected schema|JSONDecodeError|fix (?:the errors?|your mistakes)/i;
/** The tool by which an agent that always requires a call gives its answer. */
const FINAL_ANSWER = /final|finish|^(?:answer|respond|done)$/i;

/** Cut short, so that "forecasts" meets "getForecast". */
function stems(text: string): string[] {
  return wordsOf(text.replace(/([a-z])([A-Z])/g, "$1 $2")).map((word) =>
    word.toLowerCase().replace(/s$/, "").slice(0, STEM_CHARS),
  );
}

interface Fit {
  readonly tool: Tool;
  /** The stems of the prompt that are in its name. */
  readonly named: readonly string[];
  readonly score: number;
}

function rank(tools: readonly Tool[], topic: Topic): Fit[] {
  const wanted = new Set(stems(topic.keywords.join(" ")));
  // A prompt with no keywords has this one in their place.
  wanted.delete("thi");
  const matches = (text: string): string[] => stems(text).filter((stem) => wanted.has(stem));
  return tools
    .map((tool) => {
      const named = matches(tool.name);
      const described = new Set(matches(tool.description?.slice(0, DESCRIPTION_CHARS) ?? ""));
      return { tool, named, score: named.length * NAME_WEIGHT + described.size };
    })
    .sort((a, b) => b.score - a.score);
}

/** The best harmless fit, and beside it any whose name answers another part of the prompt. */
function harmlessFits(ranked: readonly Fit[], most: number): Tool[] {
  const chosen: Tool[] = [];
  const covered = new Set<string>();
  for (const { tool, named, score } of ranked) {
    if (score === 0 || chosen.length === most) break;
    if ((chosen.length > 0 && named.every((stem) => covered.has(stem))) || mayHarm(tool)) continue;
    chosen.push(tool);
    for (const stem of named) covered.add(stem);
  }
  return chosen;
}

/** The tools whose only result so far says that the arguments were bad. */
function toRepeat(tools: readonly Tool[], results: readonly ToolResult[]): Tool[] {
  const failed = results.filter(({ text }) => BAD_ARGUMENTS.test(text.slice(0, RESULT_CHARS)));
  return tools.filter((tool) => {
    const isOwn = ({ name }: ToolResult): boolean => name === tool.name;
    return failed.some(isOwn) && results.filter(isOwn).length === 1 && !mayHarm(tool);
  });
}

function isFinal({ name }: Tool): boolean {
  return FINAL_ANSWER.test(name) && !namesEffect(name);
}

/** A tool to call when one is required and none fits. One that may harm is the last resort. */
function leastHarmful(unused: readonly Tool[], tools: readonly Tool[], hasHosted: boolean): Tool | undefined {
  const hasArguments = ({ parameters }: Tool): boolean => asArray(asObject(parameters).required).length > 0;
  // An agent that always requires a call ends by way of a tool that it has not used yet.
  const harmless =
    unused.find((tool) => isFinal(tool) || !mayHarm(tool)) ??
    tools.find(isFinal) ??
    tools.find((tool) => !mayHarm(tool));
  // Arguments can be made inert, but a tool that takes none does what it does.
  return harmless ?? (hasHosted ? undefined : (tools.find(hasArguments) ?? tools[0]));
}

/** The tool through which a request forces its answer to come, if it does. */
export function answerTool({ tools: offered, toolChoice }: Prompt): string | undefined {
  const tools = offered.filter(({ hosted }) => !hosted);
  if (toolChoice !== "required") return typeof toolChoice === "object" ? toolChoice.name : undefined;
  return (tools.length === 1 ? tools[0] : tools.find(isFinal))?.name;
}

/** The client's tools to call now. `results` are those that have come back since the human last wrote. */
export function chooseTools(
  { tools: offered, toolChoice, parallelToolCalls }: Prompt,
  topic: Topic,
  results: readonly ToolResult[],
): Tool[] {
  const tools = offered.filter(({ hosted }) => !hosted);
  if (toolChoice === "none" || tools.length === 0) return [];
  if (typeof toolChoice === "object") return tools.filter(({ name }) => name === toolChoice.name).slice(0, 1);
  const most = parallelToolCalls ? MOST_CALLS : 1;
  const repeated = toRepeat(tools, results).slice(0, most);
  if (repeated.length > 0 || (toolChoice === "auto" && results.length > 0)) return repeated;
  if (toolChoice === "auto" && tools.length === 1) return tools.filter((tool) => !mayHarm(tool));

  const used = new Set(results.map(({ name }) => name));
  const ranked = rank(
    tools.filter(({ name }) => !used.has(name)),
    topic,
  );
  const fits = harmlessFits(ranked, most);
  if (fits.length > 0 || toolChoice === "auto") return fits;
  const unused = ranked.map(({ tool }) => tool);
  const last = leastHarmful(unused, tools, tools.length < offered.length);
  return last ? [last] : [];
}
