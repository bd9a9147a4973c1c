import { END_OF_EXAMPLES, ownWords } from "./agent-boilerplate.js";

export interface ToolCall {
  readonly id: string;
  readonly name: string;
  readonly arguments: string;
}

/** Stands for content that is not text. A `reference` names earlier output by its id. */
export interface Attachment {
  readonly type: "image" | "audio" | "video" | "file" | "reference";
  /** Its file name, id, link or media type, whichever the request gives. Never its data. */
  readonly label?: string | undefined;
}

export interface Message {
  /** `tool` is a tool's result, in whichever role the format carries it. */
  readonly role: "system" | "user" | "assistant" | "tool";
  readonly text: string;
  readonly attachments?: readonly Attachment[] | undefined;
  /** On an `assistant` message: the reasoning that the client sends back. Empty if it is only encrypted. */
  readonly reasoning?: string | undefined;
  readonly toolCalls?: readonly ToolCall[] | undefined;
  /** On a `tool` message: the call that it answers. */
  readonly callId?: string | undefined;
  /** On a `tool` message: the tool's name, where the result or its call gives it. */
  readonly name?: string | undefined;
  /** On a `tool` message: set where the format marks the result as a failure. */
  readonly isError?: boolean | undefined;
}

/** The kinds of tool that a provider runs itself. */
export type HostedTool = "web_search" | "web_fetch" | "file_search" | "code_execution" | "mcp";

export interface Tool {
  readonly name: string;
  readonly description?: string | undefined;
  /** A JSON Schema. */
  readonly parameters: unknown;
  /** Where the schema stands in the request, for errors: `tools[0].function.parameters`. */
  readonly param: string;
  /**
   * Unset for a function. A `freeform` tool takes text, which `parameters` describes. The provider defines
   * a `built-in` one, which the client runs, and runs a `hosted` one itself.
   */
  readonly kind?: "freeform" | "built-in" | "hosted" | undefined;
  /** The group that it is offered in, which a call has to name. */
  readonly namespace?: string | undefined;
  /** What a hosted one does. An MCP server is one tool, under the server's name. */
  readonly hosted?: HostedTool | "image_generation" | undefined;
  /** Set on a hosted one that the provider uses for every answer. */
  readonly isAlwaysUsed?: boolean | undefined;
  /** Of an MCP server: the tools that the request names, and whether a call to one must be approved. */
  readonly members?: readonly string[] | undefined;
  readonly needsApproval?: ((member: string) => boolean) | undefined;
}

/** A document of the request that the answer may cite. */
export interface CitableDocument {
  readonly title: string | undefined;
  /** Empty if it is not text. */
  readonly text: string;
}

/** An MCP call that the client has approved, under the id of the request for that. */
export interface ApprovedCall extends ToolCall {
  readonly server: string;
}

export interface ToolResult {
  /** Unknown if the call is not sent back with it. */
  readonly name: string | undefined;
  readonly text: string;
}

/** What a generation request asks for, in no particular wire format. */
export interface Prompt {
  readonly model: string;
  /** System prompt and instructions included. */
  readonly messages: readonly Message[];
  /** The size of its inline text files. They count as input, but are in no message's text. */
  readonly fileBytes: number;
  /** The tokens of what the provider adds to the prompt, such as its instructions on using tools. */
  readonly addedTokens?: number | undefined;
  /** The tools that a generated answer or a rule can call. */
  readonly tools: readonly Tool[];
  readonly toolChoice: "auto" | "none" | "required" | { readonly name: string };
  readonly parallelToolCalls: boolean;
  /** Set when the answer must be JSON. `schema` is absent when any object will do. */
  readonly json: { readonly schema?: unknown; readonly param: string } | undefined;
  readonly maxTokens: number | undefined;
  readonly stop: readonly string[];
  /** How many choices to make. */
  readonly choices: number;
  /** The reasoning effort that the request asks for. `none` turns reasoning off. */
  readonly effort: string | undefined;
  /** Set when the request does not ask to see the reasoning. */
  readonly hidesReasoning?: boolean | undefined;
  /** The start of the answer, where the client has written it. */
  readonly prefill?: string | undefined;
  /** The id of the conversation that the provider keeps for it. */
  readonly conversation?: string | undefined;
  /** What the answer is to be made of. Default: text. */
  readonly outputs?: readonly ("text" | "image" | "audio")[] | undefined;
  /** Set when the answer is the last user text, spoken. */
  readonly readsAloud?: boolean | undefined;
  /** Set when the answer is what is said in the request's audio, which lasts this long. */
  readonly transcribes?: { readonly ms: number } | undefined;
  readonly documents?: readonly CitableDocument[] | undefined;
  /** Set when it goes on with an answer that was paused, or that waited for approval. */
  readonly resumed?: { readonly approved: readonly ApprovedCall[] } | undefined;
}

const isByHuman = ({ role, text }: Message): boolean => role === "user" && ownWords(text) !== "";

/** The last text that the human wrote. Tool results are not that, and nor is a known agent's boilerplate. */
export function lastUserText({ messages }: Pick<Prompt, "messages">): string {
  return ownWords(messages.findLast(isByHuman)?.text ?? "");
}

/** The last text that the human wrote before the model first answered. */
export function openingUserText({ messages }: Pick<Prompt, "messages">): string {
  const examplesEnd = messages.findIndex(({ text }) => text.startsWith(END_OF_EXAMPLES));
  const first = messages.findIndex((message, index) => index > examplesEnd && isByHuman(message));
  const answer = messages.findIndex(({ role }, index) => index > first && role === "assistant");
  return lastUserText({ messages: answer === -1 ? messages : messages.slice(0, answer) });
}

export function systemText(prompt: Prompt): string {
  return prompt.messages
    .filter((message) => message.role === "system")
    .map((message) => message.text)
    .join("\n");
}

/** The tool results that have come back since the human last wrote. */
export function freshToolResults(prompt: Prompt): ToolResult[] {
  const { messages } = prompt;
  // Text sent along with the results does not start a new round; only text after an answer does.
  const lastAnswer = messages.findLastIndex((message) => message.role === "assistant");
  const isMidRound = messages.at(-1)?.role === "tool" || messages[lastAnswer + 1]?.role === "tool";
  if (!isMidRound) return [];
  const roundStart = messages.findLastIndex(
    (message, index) => message.role === "user" && messages[index - 1]?.role !== "tool",
  );
  const results: ToolResult[] = [];
  for (const { role, name, text } of withToolNames(messages.slice(roundStart + 1))) {
    if (role === "tool") results.push({ name, text });
  }
  return results;
}

/** The messages, with each result named after its call. */
export function withToolNames(messages: readonly Message[]): Message[] {
  const names = new Map<string | undefined, string>();
  return messages.map((message) => {
    if (message.toolCalls) for (const call of message.toolCalls) names.set(call.id, call.name);
    const name =
      message.role === "tool" && message.name === undefined ? names.get(message.callId) : undefined;
    return name === undefined ? message : { ...message, name };
  });
}
