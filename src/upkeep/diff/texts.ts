import { isUtf8 } from "node:buffer";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import { takeBody } from "../../cassettes/take.js";
import type { Turn } from "../../cassettes/turn.js";
import { recordedGist } from "../../changes/contrast.js";
import { tryParse } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import { plural } from "../../support/printable.js";
import { sha256 } from "../../support/sha256.js";

/** Nobody reads a vector or a picture. Whether it has changed still shows. */
const LONGEST_BODY = 2000;

function inBrief(bytes: Buffer): string {
  if (bytes.length <= LONGEST_BODY && isUtf8(bytes))
    return stringifyExact(tryParse(String(bytes)) ?? String(bytes), 2);
  return `(${plural(bytes.length, "byte")}, ${sha256(bytes.toString("latin1")).slice(0, 8)})`;
}

function linesOf({ operation }: Turn, take: Take): string[] {
  if (take.socket)
    return take.socket.messages.map(
      ([, from, content]) =>
        `${from}: ${typeof content === "string" && content.length <= LONGEST_BODY ? content : inBrief(Buffer.from(JSON.stringify(content)))}`,
    );
  const { choices, error } = readTake(operation, take).answer;
  const said = choices.flatMap(({ parts, finish }) => [
    ...parts.map((part) => {
      if (part.type === "tool") return `${part.name}(${part.arguments})`;
      return part.type === "text" ? part.text : `(${part.type}) ${part.text}`;
    }),
    ...(finish === "stop" || finish === "tool_calls" ? [] : [`(finish: ${finish ?? "none"})`]),
  ]);
  return [
    ...(take.status >= 300 ? [`(status ${take.status})`] : []),
    ...(choices.length > 0 || error !== undefined ? said : [inBrief(takeBody(take))]),
    ...(error === undefined ? [] : [`(error) ${error}`]),
  ];
}

/** What a turn's takes say, with no ids or times. */
export function answerText(turn: Turn): string {
  const takes = turn.playedTakes();
  return takes
    .flatMap((take, index) => [...(takes.length > 1 ? [`(take ${index + 1})`] : []), ...linesOf(turn, take)])
    .join("\n");
}

/** What a turn adds to its conversation. */
export function questionText(turn: Turn): string {
  const { messages, prompt, request } = recordedGist(turn);
  const content = request.body === undefined ? request.text : stringifyExact(request.body);
  if (!prompt)
    return [`${request.method} ${request.path}`, ...(content ? [inBrief(Buffer.from(content))] : [])].join(
      "\n",
    );
  const added = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return added.map(({ role, tool, text }) => `${tool ?? role}: ${text}`).join("\n");
}
