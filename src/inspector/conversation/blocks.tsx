import type { ComponentChildren, VNode } from "preact";
import type { AnswerView, MessageView, PartView } from "../../inspection/views.js";
import { shortened } from "../../support/printable.js";
import { LongText } from "../parts/long-text.js";
import { isMedia, Media } from "./media.js";
import { Sources } from "./sources.js";

const SHOWN_OF_ARGUMENTS = 80;

export interface ShownCall {
  readonly id?: string;
  readonly name?: string;
  readonly text: string;
}

interface BlockProps {
  readonly kind: string;
  readonly label?: string;
  readonly heading?: ComponentChildren;
  readonly text?: string;
  readonly isCode?: boolean;
  readonly isBrief?: boolean;
  readonly children?: ComponentChildren;
}

export function Block({ kind, label = kind, heading, text, isCode, isBrief, children }: BlockProps): VNode {
  return (
    <article class="block" data-kind={kind}>
      <h4>{label}</h4>
      <div class="bubble">
        {heading && <header class="code">{heading}</header>}
        {text && <LongText text={text} isCode={isCode} isBrief={isBrief} />}
        {children}
      </div>
    </article>
  );
}

function CallName({ name, id, detail = "" }: { name?: string; id?: string; detail?: string }): VNode {
  return (
    <>
      <strong>{name ?? "an unknown call"}</strong>
      <span>{shortened(detail, SHOWN_OF_ARGUMENTS)}</span>
      <span class="clipped id">{id !== name && id}</span>
    </>
  );
}

/** Short arguments go on the line of the name. */
function ToolCall({ id, name, text }: ShownCall): VNode {
  const [detail, body] = text.length <= SHOWN_OF_ARGUMENTS ? [text, ""] : ["", text];
  return (
    <Block
      kind="call"
      label="tool call"
      heading={<CallName {...{ name, id, detail }} />}
      text={body}
      isCode
    />
  );
}

/** Stands for content that is not text, or for no content at all. */
function Placeholders({ message: { text, attachments = [] } }: { message: MessageView }): VNode {
  return (
    <>
      {attachments.map(({ type, label }, index) => (
        <span key={index} class="placeholder clipped">
          {type === "reference" ? "reference to earlier output" : type}
          {label && `: ${label}`}
        </span>
      ))}
      {!text && attachments.length === 0 && <span class="placeholder">no text</span>}
    </>
  );
}

/** `call` is the one that it is the result of. */
export function Message({ message, call }: { message: MessageView; call: ShownCall | undefined }): VNode {
  const { role, text, reasoning, attachments = [], toolCalls = [], callId, isError } = message;
  const placeholders = <Placeholders message={message} />;
  if (role === "tool") {
    const heading = <CallName name={message.name ?? call?.name} id={callId} detail={call?.text} />;
    const [kind, label] = isError ? ["error", "tool error"] : ["result", "tool result"];
    return (
      <Block {...{ kind, label, heading, text }} isCode isBrief>
        {placeholders}
      </Block>
    );
  }
  const hasContent = text || attachments.length > 0 || (reasoning === undefined && toolCalls.length === 0);
  return (
    <>
      {reasoning !== undefined && (
        <Block kind="reasoning" text={reasoning} isBrief>
          {!reasoning && <span class="placeholder">encrypted</span>}
        </Block>
      )}
      {hasContent && (
        <Block kind={role} text={text} isCode={role === "request"} isBrief={role === "system"}>
          {placeholders}
        </Block>
      )}
      {toolCalls.map((call, index) => (
        <ToolCall key={index} id={call.id} name={call.name} text={call.arguments} />
      ))}
    </>
  );
}

function HostedCall({ part }: { part: PartView }): VNode {
  const { id, name, server, text, sources = [], output, error, needsApproval } = part;
  const heading = <CallName name={server ? `${server}: ${name}` : name} id={id} />;
  return (
    <>
      <Block kind="call" label="hosted call" heading={heading} text={text} isCode isBrief>
        {needsApproval && <span class="placeholder">awaits approval</span>}
      </Block>
      {(output || sources.length > 0) && (
        <Block kind="result" label="its result" text={output} isCode isBrief>
          <Sources label="Found" sources={sources} />
        </Block>
      )}
      {error && <Block kind="error" label="its error" text={error} />}
    </>
  );
}

function AnswerPart({ part }: { part: PartView }): VNode {
  const { type, id, name, text, citations, media } = part;
  if (type === "tool") return <ToolCall {...{ id, name, text }} />;
  if (type === "hosted") return <HostedCall part={part} />;
  return (
    <Block kind={type} label={type === "text" ? "answer" : type} text={text}>
      {media && <Media url={media} label={`The answer's ${type}`} />}
      {!media && (isMedia(part) || !text) && (
        <span class="placeholder">{isMedia(part) ? type : "no text"}</span>
      )}
      <Sources label="Citations" sources={citations} />
    </Block>
  );
}

export function Answer({
  answer: { choices, error, isGuessed },
  isOpen,
}: {
  answer: AnswerView;
  isOpen: boolean;
}): VNode {
  const unfinished = isOpen
    ? "Streaming…"
    : isGuessed
      ? "Joined from the stream's deltas"
      : "No finish reason came";
  return (
    <>
      {choices.map(({ parts, finish, finishReason = finish }, index) => [
        parts.map((part, at) => <AnswerPart key={at} part={part} />),
        <p key={`end ${index}`} class="aside">
          {choices.length > 1 && `Choice ${index + 1}: `}
          {finishReason ? `Finished with ${finishReason}` : unfinished}
        </p>,
      ])}
      {error && <Block kind="error" text={error} />}
    </>
  );
}

export function ToolsOnOffer({ tools }: { tools: readonly string[] }): VNode {
  return <p class="aside">Tools on offer: {tools.join(", ") || "none"}</p>;
}
