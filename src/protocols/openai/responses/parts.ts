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

/** The items whose own text is streamed, with no parts. */
export const CALL_KINDS: ReadonlyMap<unknown, { readonly field: string; readonly textEvent: string }> =
  new Map([
    ["function_call", { field: "arguments", textEvent: "response.function_call_arguments" }],
    ["custom_tool_call", { field: "input", textEvent: "response.custom_tool_call_input" }],
  ]);
