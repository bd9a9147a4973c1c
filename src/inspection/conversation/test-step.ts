import { splitPieces } from "../../generator/pieces.js";
import { isObject, type JsonObject, tryParse } from "../../support/json.js";
import type { Reading } from "../response-view.js";
import type { AnswerView, PartView, SourceView } from "../views.js";

/** Those that a client acts on. */
const KEPT_HEADER = /^(?:content-type|retry-after(?:-ms)?|x-should-retry)$/;
/** The order in which a reply's own fields are sent. */
const USUAL_ORDER = /^(?:reasoning,)*(?:text,|(?:refusal,)+$)?(?:tool,)*$/;

/** An object if that loses nothing, such as a digit, its spacing or a mistake in the JSON. */
function objectOrText(json: string): unknown {
  const value = tryParse(json);
  return isObject(value) && JSON.stringify(value) === json && !json.includes('"$') ? value : json;
}

const sourceOf = ({ url, title, quote }: SourceView): JsonObject => ({ url, title, quote });
const isNamed = ({ url, title }: SourceView): boolean => Boolean(url || title);

function citationsOf({ text, citations = [] }: PartView): JsonObject[] | undefined {
  const cited = citations.filter(isNamed).map(({ start, end, ...source }) => {
    const words = text.slice(start, end);
    return { ...sourceOf(source), text: words && words !== text ? words : undefined };
  });
  return cited.length > 0 ? cited : undefined;
}

/** `undefined` for a tool that cannot be scripted. */
function writtenPart(part: PartView): JsonObject | undefined {
  const { tool: type = part.type, name, text, server, sources, output, error, needsApproval } = part;
  switch (type) {
    case "text":
    case "refusal":
      return { type: "text", text, citations: citationsOf(part) };
    case "reasoning":
      return { type, text };
    case "tool":
      return { type: "tool_call", name, arguments: objectOrText(text) };
    case "web_search":
    case "file_search":
      return { type, query: text, sources: sources?.filter(isNamed).map(sourceOf), error };
    case "web_fetch":
      return { type, url: text, output, error };
    case "code_execution":
      return { type, code: text, output, error };
    case "mcp":
      return { type, name, server, arguments: objectOrText(text), output, error, needsApproval };
    case "image":
      return { type };
    case "audio":
      return { type, transcript: text };
    default:
      return undefined;
  }
}

/** What a step leaves out of an answer. */
export function lossesOf({ choices }: AnswerView): string[] {
  const parts = choices[0]?.parts ?? [];
  const losses = [
    choices.length > 1 && "got several choices, and its step holds the first",
    parts.some(({ type }) => type === "image" || type === "audio") &&
      "got an image or audio, which its step makes anew",
    ...parts.map((part) => !writtenPart(part) && `got a call to ${part.name}, which no step can make`),
  ];
  return losses.filter((loss) => loss !== false);
}

/** Give `deltas` where a fault counts the events. */
export function replyOf({ choices: [choice] }: AnswerView, deltas?: readonly string[]): unknown {
  const { parts = [], finish: given } = choice ?? {};
  const finish = given === "length" || given === "content_filter" ? given : undefined;
  const written = parts.flatMap((part) => writtenPart(part) ?? []);
  if (!USUAL_ORDER.test(parts.map(({ type }) => `${type},`).join("")) && written.length > 0)
    return { parts: written, finish };

  const ofType = (wanted: string): PartView[] => parts.filter(({ type }) => type === wanted);
  const [text, reasoning, refusal] = ["text", "reasoning", "refusal"].map(
    (type) => ofType(type).reduce((all, part) => all + part.text, "") || undefined,
  );
  const calls = ofType("tool").map(({ name, text }) => ({ name, arguments: objectOrText(text) }));
  const hasOwnDeltas =
    deltas?.join("") === text && JSON.stringify(deltas) !== JSON.stringify(splitPieces(text ?? ""));
  const reply = {
    reasoning,
    // With no content at all, a reply would get generated text.
    ...(text && hasOwnDeltas
      ? { chunks: deltas }
      : { text: text ?? (refusal || calls.length > 0 ? undefined : "") }),
    citations: ofType("text").map(citationsOf)[0],
    refusal,
    toolCalls: calls.length > 0 ? calls : undefined,
    finish,
  };
  const fields = Object.entries(reply).filter(([, value]) => value !== undefined);
  return fields.length === 1 && fields[0]?.[0] === "text" ? (text ?? "") : reply;
}

/** The step of a script that gives this response. */
export function stepOf(
  { status, headers, frames = [], answer, deltas }: Reading,
  hasFaults: boolean,
): unknown {
  if (status < 400 && answer) return replyOf(answer, hasFaults ? deltas : undefined);
  const kept = Object.entries(headers).filter(([name]) => KEPT_HEADER.test(name));
  const body = objectOrText(frames.map(({ text }) => text).join(""));
  return { http: { status, headers: Object.fromEntries(kept), body } };
}
