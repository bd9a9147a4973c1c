import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AnswerView, RequestView, ResponseView } from "../../control/inspect/views.js";
import { count, counted } from "../figures.js";
import { LongText } from "../parts/long-text.js";

const TURNS_AT_FIRST = 6;

interface BlockProps {
  readonly kind: string;
  readonly label?: string;
  readonly name?: string;
  readonly text: string;
  readonly isCode?: boolean;
}

function Block({ kind, label = kind, name, text, isCode }: BlockProps): VNode {
  return (
    <article class="block" data-kind={kind}>
      <h3>{label}</h3>
      <div class="bubble">
        {name && <strong class="code">{name}</strong>}
        <LongText text={text} isCode={isCode} />
      </div>
    </article>
  );
}

function ToolCall({ name, text }: { name: string | undefined; text: string }): VNode {
  return <Block kind="call" label="tool call" name={name} text={text} isCode />;
}

function Prompt({ request: { turns, tools, body } }: { request: RequestView }): VNode {
  const [isWhole, setWhole] = useState(false);
  const hidden = isWhole ? 0 : Math.max(0, turns.length - TURNS_AT_FIRST);
  if (turns.length === 0) return <Block kind="system" label="request" text={body || "No body."} isCode />;
  return (
    <>
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show {counted(hidden, "earlier turn")}
        </button>
      )}
      {turns
        .slice(hidden)
        .map(({ role, text, toolCalls = [] }) => [
          (text || toolCalls.length === 0) && (
            <Block
              kind={role}
              label={role === "tool" ? "tool result" : role}
              text={text}
              isCode={role === "tool"}
            />
          ),
          toolCalls.map((call, index) => <ToolCall key={index} name={call.name} text={call.arguments} />),
        ])}
      {tools.length > 0 && <p class="aside">Tools on offer: {tools.join(", ")}</p>}
    </>
  );
}

function Answer({
  answer: { choices, usage, error },
  isOpen,
}: {
  answer: AnswerView;
  isOpen: boolean;
}): VNode {
  const unfinished = isOpen ? "Streaming…" : "No finish reason came";
  return (
    <>
      {choices.map(({ parts, finish }, index) => [
        parts.map(({ type, name, text }, at) =>
          type === "tool" ? (
            <ToolCall key={at} name={name} text={text} />
          ) : (
            <Block key={at} kind={type} label={type === "text" ? "answer" : type} text={text} />
          ),
        ),
        <p key={`end ${index}`} class="aside">
          {choices.length > 1 && `Choice ${index + 1}: `}
          {finish ? `Finished with ${finish}` : unfinished}
          {usage &&
            index === choices.length - 1 &&
            ` · ${count(usage.input)} tokens in, ${count(usage.output)} out`}
        </p>,
      ])}
      {error && <Block kind="error" text={error} />}
    </>
  );
}

export function Conversation({
  request,
  response,
  isOpen,
}: {
  request: RequestView;
  response: ResponseView;
  isOpen: boolean;
}): VNode {
  const { answer, frames = [] } = response;
  return (
    <div class="conversation">
      <Prompt request={request} />
      {answer && <Answer answer={answer} isOpen={isOpen} />}
      {!answer && frames.length > 0 && (
        <Block kind="text" label="response" text={frames.map(({ text }) => text).join("")} isCode />
      )}
    </div>
  );
}
