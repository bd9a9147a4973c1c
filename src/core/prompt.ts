export interface Turn {
  /** `tool` is a tool's result, in whichever role the format carries it. */
  readonly role: "system" | "user" | "assistant" | "tool";
  readonly text: string;
  readonly toolCalls?: readonly { readonly id: string; readonly name: string; readonly arguments: string }[];
  /** On a `tool` turn: the call that it answers. */
  readonly callId?: string;
}

export interface Tool {
  readonly name: string;
  readonly description?: string | undefined;
  /** A JSON Schema. */
  readonly parameters: unknown;
  /** Where the schema stands in the request, for errors: `tools[0].function.parameters`. */
  readonly param: string;
}

/** What a generation request asks for, in no particular wire format. */
export interface Prompt {
  readonly model: string;
  readonly stream: boolean;
  /** System prompt and instructions included. */
  readonly turns: readonly Turn[];
  /** The size of its inline text files. They count as input, but are in no turn's text. */
  readonly fileBytes: number;
  /** Function tools only. */
  readonly tools: readonly Tool[];
  readonly toolChoice: "auto" | "none" | "required" | { readonly name: string };
  readonly parallelToolCalls: boolean;
  /** Set when the answer must be JSON. `schema` is absent when any object will do. */
  readonly json: { readonly schema?: unknown; readonly param: string } | undefined;
  readonly maxTokens: number | undefined;
  readonly stop: readonly string[];
  /** How many choices to make. */
  readonly choices: number;
  /** Set when the request turns reasoning on. */
  readonly effort: string | undefined;
}

/** The last text that the human wrote. Tool results are not that. */
export function lastUserText(prompt: Prompt): string {
  return prompt.turns.findLast((turn) => turn.role === "user" && turn.text !== "")?.text ?? "";
}

export function systemText(prompt: Prompt): string {
  return prompt.turns
    .filter((turn) => turn.role === "system")
    .map((turn) => turn.text)
    .join("\n");
}

/** The tool results that have come back since the human last wrote. `name` is unknown if the call is not resent. */
export function freshToolResults(prompt: Prompt): { name: string | undefined; text: string }[] {
  const { turns } = prompt;
  // Text sent along with the results does not start a new round; only text after an answer does.
  const lastAnswer = turns.findLastIndex((turn) => turn.role === "assistant");
  const isMidRound = turns.at(-1)?.role === "tool" || turns[lastAnswer + 1]?.role === "tool";
  if (!isMidRound) return [];
  const roundStart = turns.findLastIndex(
    (turn, index) => turn.role === "user" && turns[index - 1]?.role !== "tool",
  );
  const names = new Map<string | undefined, string>();
  const results: { name: string | undefined; text: string }[] = [];
  for (const turn of turns.slice(roundStart + 1)) {
    for (const call of turn.toolCalls ?? []) names.set(call.id, call.name);
    if (turn.role === "tool") results.push({ name: names.get(turn.callId), text: turn.text });
  }
  return results;
}
