import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type {
  AttemptView,
  ConversationView,
  RequestView,
  ResponseView,
  Row,
} from "../../inspection/views.js";
import { ToolsOnOffer } from "../conversation/blocks.js";
import { Conversation } from "../conversation/conversation.js";
import { Messages } from "../conversation/messages.js";
import { TestDialog } from "../conversation/test-dialog.js";
import { count, duration } from "../figures.js";
import { Status } from "../parts/badge.js";
import { CopyButton } from "../parts/copy-button.js";
import { Notice, Warnings } from "../parts/notice.js";
import { Tabs } from "../parts/tabs.js";
import { go, usePlace } from "../place.js";
import { Frames } from "./frames.js";
import { Timeline } from "./timeline.js";
import { Wire } from "./wire.js";

const CONVERSATION = "Conversation";
const COMPARISON = "Nearest cassette";

interface Props {
  /** Changes when another exchange is shown. */
  readonly identity: string;
  /** Another has been chosen, and is on its way. */
  readonly isStale: boolean;
  readonly row: Row & { readonly id: string | number };
  readonly take?: number;
  readonly request: RequestView;
  readonly response: ResponseView;
  readonly conversation: ConversationView;
  readonly hrefOf: (attempt: AttemptView) => string;
  readonly endMs: number;
  readonly facts: ComponentChildren;
  readonly comparison?: VNode;
  readonly children: ComponentChildren;
}

function Figures({ row, response, endMs }: Pick<Props, "row" | "response" | "endMs">): VNode {
  const figures = {
    "First token": duration(row.firstTokenMs),
    "Tokens a second": count(row.tokensPerSecond),
    Tokens: count(row.tokens || response.answer?.usage?.output),
    Events: count(row.events),
    Duration: duration(endMs),
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function viewsOf(props: Props, frame: number, showFrame: (index: number) => void): Record<string, VNode> {
  const { row, take, request, response, conversation, hrefOf, comparison } = props;
  const { answer, frames = [] } = response;
  const body = answer ? "" : frames.map(({ text }) => text).join("");
  const current = {
    ...row,
    id: String(row.id),
    take,
    answer,
    body,
    media: request.media,
    speech: response.speech,
  };
  const asSent = (
    <div class="conversation">
      <Messages messages={request.messages} />
      {request.tools.length > 0 && <ToolsOnOffer tools={request.tools} />}
    </div>
  );
  return {
    [CONVERSATION]: <Conversation turns={conversation.turns} current={current} hrefOf={hrefOf} />,
    ...(row.turn > 1 && { "Messages sent": asSent }),
    Frames: <Frames response={response} selected={frame} onSelect={showFrame} />,
    "Headers and body": <Wire request={request} response={response} />,
    ...(comparison && { [COMPARISON]: comparison }),
  };
}

/** One exchange, from the log or from a cassette, in its conversation. */
export function Pane(props: Props): VNode {
  const { identity, row, request, response, endMs, comparison } = props;
  const { section, choices } = usePlace();
  const [chosen, choose] = useState({ identity: "", frame: -1 });
  const [copied, setCopied] = useState("");
  const [tested, setTested] = useState<string>();
  const showView = (view: string, frame = -1): void => {
    choose({ identity, frame });
    go({ choices: { view } }, view === choices.view);
  };
  const showFrame = (index: number): void => showView("Frames", index);
  const frame = chosen.identity === identity ? chosen.frame : -1;
  const views = viewsOf(props, frame, showFrame);
  const isMiss = row.marks.includes("miss");
  const { view = "" } = choices;
  const usualView = isMiss && comparison && !choices.group ? COMPARISON : CONVERSATION;
  const tab = Object.hasOwn(views, view) ? view : usualView;
  const isWholeConversation = choices.group && tab === CONVERSATION;
  return (
    <section class="pane" aria-label="Detail" aria-busy={props.isStale}>
      <header>
        <h2>
          <Status status={row.status} />
          <span class="clipped">
            {row.method} /{row.provider}
            {row.path}
          </span>
        </h2>
        <button type="button" onClick={() => setTested(`${section}/${row.id}`)}>
          Copy as test
        </button>
        <CopyButton label="Copy as curl" text={request.curl} onCopy={() => setCopied(identity)} />
        <div class="facts">{props.facts}</div>
      </header>
      {copied === identity && <Warnings texts={request.curlNotes} />}
      {props.children}
      {!response.frames && (
        <Notice tone="warn">The log ran out of room, and let this response's frames go.</Notice>
      )}
      {!isMiss && !isWholeConversation && (
        <div class="card">
          <Figures {...{ row, response, endMs }} />
          <Timeline response={response} endMs={endMs} selected={frame} onSelect={showFrame} />
        </div>
      )}
      <Tabs
        names={Object.keys(views)}
        current={tab}
        subject={identity}
        onChoose={(name) => showView(name === usualView ? "" : name, frame)}
      >
        {views[tab]}
      </Tabs>
      {tested && <TestDialog path={tested} onClose={() => setTested(undefined)} />}
    </section>
  );
}
