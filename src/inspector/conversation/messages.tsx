import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MessageView } from "../../inspection/views.js";
import { counted } from "../figures.js";
import { Message, type ShownCall } from "./blocks.js";

const SHOWN_AT_FIRST = 40;

/** `known` are the calls of the answer before these messages. */
export function Messages({
  messages,
  known = [],
}: {
  messages: readonly MessageView[];
  known?: readonly ShownCall[];
}): VNode {
  const [isWhole, setWhole] = useState(false);
  const hidden = isWhole ? 0 : Math.max(0, messages.length - SHOWN_AT_FIRST);
  // An id can recur, so a result belongs to the latest call before it.
  const calls = new Map(known.map((call) => [call.id, call]));
  const blocks = messages.map((message, index) => {
    for (const { id, name, arguments: text } of message.toolCalls ?? []) calls.set(id, { name, text });
    return index >= hidden && <Message key={index} message={message} call={calls.get(message.callId)} />;
  });
  return (
    <>
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show {counted(hidden, "earlier message")}
        </button>
      )}
      {blocks}
    </>
  );
}
