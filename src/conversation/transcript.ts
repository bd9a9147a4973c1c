import type { Message, Prompt, ToolCall } from "../core/prompt.js";
import { canonicalJson, tryParse } from "../support/json.js";

/** One thing that was said in a conversation. Clients group these into messages in different ways. */
export interface Utterance {
  readonly kind: "system" | "user" | "assistant" | "call" | "result";
  readonly text: string;
  /** The same, without the numbers and ids that change from run to run. */
  readonly gist: string;
  /** A call's tool, and whether it has a result that reports no failure. */
  readonly tool?: string;
  readonly isDone?: boolean;
  /** Whether a result reports a failure. */
  readonly isError?: boolean;
}

const CHANGING = /[0-9a-f-]*\d[0-9a-f.:-]*/gi;
const REPORTS_FAILURE =
  /error|invalid|fail|exception|unable to|could not|cannot|unknown tool|not found|abort|try again|retry|malformed|not valid|incomplete|truncated/i;
const FAILURE_CHARACTERS = 300;

/** What the model said is exactly what the client was sent, so any change in it is damage. */
export function isModels(kind: Utterance["kind"]): boolean {
  return kind === "assistant" || kind === "call";
}

function said(kind: Utterance["kind"], text: string, more: Partial<Utterance> = {}): Utterance {
  return { kind, text, gist: isModels(kind) ? text.trim() : text.replace(CHANGING, "#"), ...more };
}

function reportsFailure({ text, isError }: Message): boolean {
  return isError || REPORTS_FAILURE.test(text.slice(0, FAILURE_CHARACTERS));
}

/** The same for two calls that differ only in their ids, or in how their arguments are spelled. */
export function callText({ name, arguments: json }: Omit<ToolCall, "id">): string {
  return `${name} ${canonicalJson(tryParse(json || "{}") ?? json)}`;
}

/** A request's conversation, without its ids and reasoning. */
export function transcriptOf({ messages }: Prompt): Utterance[] {
  const done = new Set(
    messages.flatMap((message) =>
      message.role === "tool" && !reportsFailure(message) ? message.callId : [],
    ),
  );
  return messages.flatMap((message) => {
    const { role, text, toolCalls = [] } = message;
    if (role === "tool") return said("result", text, { isError: reportsFailure(message) });
    const calls = toolCalls.map((call) =>
      said("call", callText(call), { tool: call.name, isDone: done.has(call.id) }),
    );
    return text === "" ? calls : [said(role, text), ...calls];
  });
}

/** The utterances in groups. Tool calls and their results stay together, since they may come in any order. */
function groupsOf(transcript: readonly Utterance[]): Utterance[][] {
  const isOfTool = (utterance?: Utterance): boolean =>
    utterance?.kind === "call" || utterance?.kind === "result";
  const groups: Utterance[][] = [];
  for (const [index, utterance] of transcript.entries()) {
    if (isOfTool(utterance) && isOfTool(transcript[index - 1])) groups.at(-1)?.push(utterance);
    else groups.push([utterance]);
  }
  return groups;
}

/**
 * How many utterances of `later` it takes to hold all of `earlier`, or `undefined` if it does not carry on from that.
 * Unlike `follows`, this passes over what a client put in between, such as a damaged answer or a nudge.
 */
export function endOf(
  earlier: readonly Utterance[],
  later: readonly Utterance[],
  isSame: (own: Utterance, other: Utterance | undefined) => boolean,
): number | undefined {
  let end = 0;
  let group: Utterance[] = [];
  for (group of groupsOf(earlier)) {
    const awaited = [...group];
    while (awaited.length > 0) {
      const other = later[end++];
      if (!other) return undefined;
      const exact = awaited.findIndex(({ kind, gist }) => kind === other.kind && gist === other.gist);
      const found = exact === -1 ? awaited.findIndex((own) => isSame(own, other)) : exact;
      if (found !== -1) awaited.splice(found, 1);
    }
  }
  const last = group.at(-1);
  if (!last) return undefined;
  // A retry may say its last words again. But after another call, the same result is a new one.
  const isRepeat =
    isSame(last, later.at(-1)) &&
    (last.kind !== "result" || !later.slice(end).some(({ kind }) => kind === "call"));
  return isRepeat ? later.length : end;
}
