import { authorOf } from "../conversation/conversation.js";
import type { Message, Prompt } from "../core/prompt.js";
import type { StoredRequest } from "../core/request.js";
import { asArray } from "../protocols/common/lenient.js";
import type { Operation } from "../protocols/operation.js";
import { fingerprint } from "../support/fingerprint.js";
import { canonicalJson } from "../support/json.js";
import { parseJson } from "../support/json-text.js";
import { inlineFilesIn } from "../support/strings-in.js";

/** One item of a conversation, written the same in every format. */
export interface GistMessage {
  readonly role: Message["role"];
  /** The model's calls follow its text, one a line, without their ids. */
  readonly text: string;
  /** On a tool's result. */
  readonly tool: string | undefined;
}

/** A request in the terms of the person who wrote it. Outside the known formats it has no prompt. */
export interface Gist {
  readonly request: StoredRequest;
  readonly operation: Operation;
  readonly prompt: Prompt | undefined;
  /** Set if the prompt has the messages that the request only names. */
  readonly hasHistory: boolean;
  /** The instructions that open the conversation. */
  readonly system: string;
  readonly messages: readonly GistMessage[];
  /** Tells one set of images and files from another. */
  readonly attached: string;
  /** Equal for two requests with the very same messages. */
  readonly conversationKey: number;
}

/** Clients and formats differ in how they space JSON, and order its keys. */
export function oneSpelling(text: string): string {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return canonicalJson(parseJson(text).exact);
  } catch {
    return text;
  }
}

const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/** Tools that ran side by side may finish in any order. */
function inOrderOfCalls(messages: readonly Message[]): Message[] {
  const places = new Map<string | undefined, number>();
  const ordered: Message[] = [];
  let results: Message[] = [];
  const flush = (): void => {
    const placeOf = ({ callId }: Message): number => (callId && places.get(callId)) || 0;
    for (const result of results.sort((one, other) => placeOf(one) - placeOf(other))) ordered.push(result);
    results = [];
  };
  for (const [index, message] of messages.entries()) {
    if (message.role === "tool") results.push(message);
    else {
      flush();
      ordered.push(message);
    }
    const calls = message.toolCalls ?? [];
    for (const [nth, { id }] of calls.entries()) places.set(id, index + nth / calls.length);
  }
  flush();
  return ordered;
}

/** Formats differ in whether neighbours of one role are several messages or the parts of one. */
function messagesOf(messages: readonly Message[]): GistMessage[] {
  const runs: Message[][] = [];
  for (const message of inOrderOfCalls(messages)) {
    const run = runs.at(-1);
    if (run?.[0]?.role === message.role && message.role !== "tool") run.push(message);
    else runs.push([message]);
  }
  return runs.map((run) => {
    const { role, name, text } = run[0] as Message;
    if (role === "tool") return { role, text: oneSpelling(withLineFeeds(text)), tool: name };
    const said = run.flatMap((message) => message.text || []).join(role === "assistant" ? "" : "\n");
    const calls = run.flatMap((message) => message.toolCalls ?? []);
    const lines = [said, ...calls.map((call) => `${call.name}(${oneSpelling(call.arguments || "{}")})`)];
    return { role, text: withLineFeeds(lines.filter(Boolean).join("\n")), tool: undefined };
  });
}

/** A prompt has no attachment's data, so that is sought in the messages as they were sent. */
function attachedTo(
  { parts = [] }: StoredRequest,
  { codec, body }: Operation,
  messages: readonly Message[],
): string {
  const attachments = messages.flatMap(({ role, attachments = [] }) =>
    role === "assistant" ? [] : attachments,
  );
  if (!codec || attachments.length === 0) return "";
  const layout = codec.conversation;
  const own = asArray(body[layout.messages]).filter((message) => authorOf(message, layout) !== "model");
  const data = inlineFilesIn(own);
  for (const { filename, text, base64 } of parts) if (filename !== undefined) data.push(base64 ?? text ?? "");
  // Not every format gives the media type of inline data.
  const names = attachments.map(({ type, label = "" }) => (/^\w+\/[\w.+-]+$|^$/.test(label) ? type : label));
  return [...names, ...data.map((bytes) => `data ${fingerprint(bytes).toString(16)}`)].join("\n");
}

/** Give `whole` where the prompt is known with the history that the provider keeps. */
export function gistOf(request: StoredRequest, operation: Operation, whole?: Prompt): Gist {
  const prompt = whole ?? operation.codec?.readPrompt(operation.body);
  const sent = prompt?.messages ?? [];
  const all = messagesOf(sent);
  const system = all[0]?.role === "system" ? all[0].text : undefined;
  const messages = system === undefined ? all : all.slice(1);
  return {
    request,
    operation,
    prompt,
    hasHistory: whole !== undefined,
    system: system ?? "",
    messages,
    attached: attachedTo(request, operation, sent),
    conversationKey: fingerprint(prompt ? messages.map(({ text }) => text) : [request.path, operation.body]),
  };
}
