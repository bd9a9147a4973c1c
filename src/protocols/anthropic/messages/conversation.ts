import type { JsonObject } from "../../../support/json.js";
import { asArray, asObject, asString, objectsIn } from "../../common/lenient.js";
import { reject } from "../../common/validation.js";
import { lacks, type ModelFacts } from "../../models/facts.js";

const SIGNATURE = /^[\w+/=-]+$/;
/** The blocks that only one role may send. */
const OWNERS = new Map<unknown, string>([
  ["tool_use", "assistant"],
  ["thinking", "assistant"],
  ["tool_result", "user"],
]);

/**
 * Every `tool_use` is answered in the next turn, and every result answers one. Neighbours with one role are
 * one turn. With `resultsFirst`, no other block may come before a result. `hasThread` means that calls may be stored.
 */
export function checkPairs(messages: readonly JsonObject[], resultsFirst: boolean, hasThread: boolean): void {
  let made = new Set<unknown>();
  const unanswered = new Set<unknown>();
  let callsAt = 0;
  const closeRound = (): void => {
    if (unanswered.size === 0) return;
    reject(
      `messages.${callsAt}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...unanswered].join(", ")}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
    );
  };
  for (const [index, { role, content }] of messages.entries()) {
    if (role === "assistant" && messages[index - 1]?.role !== role && made.size > 0) {
      closeRound();
      made = new Set();
    }
    if (resultsFirst && role === "user" && typeof content === "string") closeRound();
    for (const [position, { type, id, tool_use_id: answered }] of objectsIn(content).entries()) {
      if (type === "tool_use") {
        made.add(id);
        unanswered.add(id);
        callsAt = index;
      } else if (type !== "tool_result") {
        if (resultsFirst && role === "user") closeRound();
      } else if (!made.has(answered) && !hasThread) {
        reject(
          `messages.${index}.content.${position}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${answered}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
        );
      } else if (!unanswered.delete(answered) && resultsFirst && !hasThread) {
        const found = `Found multiple \`tool_result\` blocks with id: ${answered}`;
        reject(`messages.${index}.content.${position}: each tool_use must have a single result. ${found}`);
      }
    }
  }
  closeRound();
}

function blockFault(block: JsonObject, role: unknown, callIds: Set<unknown>): string | undefined {
  const { type } = block;
  const owner = OWNERS.get(type);
  if (owner && owner !== role) return `\`${type}\` blocks can only be in \`${owner}\` messages`;
  if (type === "image" && role === "assistant")
    return "'image' blocks are not permitted within assistant turns.";
  if (type === "thinking" && !SIGNATURE.test(block.signature as string))
    return "Invalid `signature` in `thinking` block";
  if (
    type === "tool_result" &&
    block.is_error === true &&
    !(block.content as string | unknown[] | undefined)?.length
  ) {
    return "content cannot be empty if `is_error` is true";
  }
  if (type === "image" && asString(asObject(block.source).data)?.startsWith("data:"))
    return "invalid base64 data";
  return type === "tool_use" && callIds.size === callIds.add(block.id).size
    ? "`tool_use` ids must be unique"
    : undefined;
}

export function checkText(content: unknown, field: string): void {
  const isBlank = (text: unknown): boolean => typeof text === "string" && !/\S/.test(text);
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : objectsIn(content);
  if (blocks.some(({ type, text }) => type === "text" && text === ""))
    reject(`${field}: text content blocks must be non-empty`);
  if (blocks.length > 0 && blocks.every(({ text }) => isBlank(text))) {
    reject(`${field}: text content blocks must contain non-whitespace text`);
  }
}

function checkSystemRole(index: number, model: ModelFacts): void {
  if (!lacks(model, "system-messages")) {
    if (index === 0) reject("messages.0: use the top-level 'system' parameter for the initial system prompt");
    return;
  }
  const advice =
    'The Messages API accepts a top-level `system` parameter, not "system" as an input message role.';
  const detail = index > 0 ? " role 'system' is not supported on this model" : "";
  reject(`messages: Unexpected role "system". ${advice}${detail}`);
}

function checkPrefill({ content }: JsonObject, model: ModelFacts | undefined): void {
  const last = typeof content === "string" ? content : asObject(asArray(content).at(-1)).text;
  // A turn that a server tool paused is sent back as it stands, and is no prefill.
  if (typeof last !== "string" || objectsIn(content).some(({ type }) => String(type).endsWith("_tool_use")))
    return;
  if (last && lacks(model, "prefill")) {
    reject(
      "This model does not support assistant message prefill. The conversation must end with a user message.",
    );
  }
  if (last !== last.trimEnd())
    reject("messages: final assistant content cannot end with trailing whitespace");
}

/** The checks on messages that only Anthropic is known to make. */
export function checkMessages(messages: readonly JsonObject[], model: ModelFacts | undefined): void {
  const callIds = new Set<unknown>();
  for (const [index, message] of messages.entries()) {
    const { role, content } = message;
    const isEmpty = (content as string | unknown[]).length === 0;
    if (role === "system") {
      if (model && (!isEmpty || lacks(model, "system-messages"))) checkSystemRole(index, model);
      continue;
    }
    if (role === "assistant" && index === messages.length - 1) checkPrefill(message, model);
    else if (isEmpty)
      reject(
        `messages.${index}: all messages must have non-empty content except for the optional final assistant message`,
      );
    else checkText(content, "messages");
    for (const [position, block] of objectsIn(content).entries()) {
      const fault = blockFault(block, role, callIds);
      if (fault) reject(`messages.${index}.content.${position}: ${fault}`);
    }
  }
}
