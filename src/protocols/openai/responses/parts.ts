/** How one type of part is held by its item, and streamed. */
export interface PartKind {
  readonly answerType: "text" | "refusal" | "reasoning";
  /** The item's field that lists it. Events give its position as `<list>_index`. */
  readonly list: "content" | "summary";
  /** Its own field that holds the text. */
  readonly field: "text" | "refusal";
  /** The events' types, less `.added` or `.done`, and `.delta` or `.done`. */
  readonly partEvent: string;
  readonly textEvent: string;
}

export const PART_LISTS = ["summary", "content"] as const;

const CONTENT = { list: "content", field: "text", partEvent: "response.content_part" } as const;

export const PART_KINDS: ReadonlyMap<unknown, PartKind> = new Map<unknown, PartKind>([
  ["output_text", { ...CONTENT, answerType: "text", textEvent: "response.output_text" }],
  ["refusal", { ...CONTENT, answerType: "refusal", field: "refusal", textEvent: "response.refusal" }],
  ["reasoning_text", { ...CONTENT, answerType: "reasoning", textEvent: "response.reasoning_text" }],
  [
    "summary_text",
    {
      answerType: "reasoning",
      list: "summary",
      field: "text",
      partEvent: "response.reasoning_summary_part",
      textEvent: "response.reasoning_summary_text",
    },
  ],
]);

interface CallKind {
  readonly field: string;
  readonly textEvent: string;
}

/** The calls that the client answers. */
export const CLIENT_CALLS: ReadonlyMap<unknown, CallKind> = new Map([
  ["function_call", { field: "arguments", textEvent: "response.function_call_arguments" }],
  ["custom_tool_call", { field: "input", textEvent: "response.custom_tool_call_input" }],
]);

/** The items whose own text is streamed, with no parts. */
export const CALL_KINDS: ReadonlyMap<unknown, CallKind> = new Map([
  ...CLIENT_CALLS,
  ["code_interpreter_call", { field: "code", textEvent: "response.code_interpreter_call_code" }],
  ["mcp_call", { field: "arguments", textEvent: "response.mcp_call_arguments" }],
]);

interface HostedKind {
  /** What its event is called while it runs, if it has one. */
  readonly running?: string;
  /** Whether it has an event for a failure. */
  readonly canFail?: boolean;
  /** Its fields before it has run. */
  readonly blank: object;
}

/** The items of hosted tools, whose progress is told by events named after them. */
export const HOSTED_KINDS: ReadonlyMap<unknown, HostedKind> = new Map<unknown, HostedKind>([
  ["web_search_call", { running: "searching", blank: { action: { type: "search" } } }],
  ["file_search_call", { running: "searching", blank: { queries: [], results: null } }],
  ["code_interpreter_call", { running: "interpreting", blank: { outputs: [] } }],
  [
    "image_generation_call",
    { running: "generating", blank: { result: undefined, revised_prompt: undefined } },
  ],
  ["mcp_call", { canFail: true, blank: { output: null, error: null } }],
  ["mcp_list_tools", { canFail: true, blank: { tools: [] } }],
]);
