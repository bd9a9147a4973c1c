import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { RequestView, ResponseView, Row } from "../../control/inspect/views.js";
import { count, duration } from "../figures.js";
import { Status } from "../parts/badge.js";
import { CopyButton } from "../parts/copy-button.js";
import { Notice } from "../parts/notice.js";
import { Tabs } from "../parts/tabs.js";
import { Conversation } from "./conversation.js";
import { Frames } from "./frames.js";
import { Timeline } from "./timeline.js";
import { Wire } from "./wire.js";

const COMPARISON = "Nearest cassette";

interface Props {
  /** Changes when another exchange is shown. */
  readonly identity: string;
  /** Another has been chosen, and is on its way. */
  readonly isStale: boolean;
  readonly row: Row;
  readonly request: RequestView;
  readonly response: ResponseView;
  readonly endMs: number;
  readonly isOpen?: boolean;
  readonly facts: ComponentChildren;
  readonly comparison?: VNode;
  readonly opensOnComparison?: boolean;
  readonly children: ComponentChildren;
}

function Figures({ row, endMs }: { row: Row; endMs: number }): VNode {
  const figures = {
    "First token": duration(row.firstTokenMs),
    "Tokens a second": count(row.tokensPerSecond),
    Tokens: count(row.tokens),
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

/** One exchange, from the log or from a cassette. */
export function Pane(props: Props): VNode {
  const { identity, row, request, response, endMs, isOpen = false, comparison } = props;
  const [choice, setChoice] = useState({ identity: "", tab: "Conversation", frame: -1 });
  const isOwnChoice = choice.identity === identity;
  const frame = isOwnChoice ? choice.frame : -1;
  const views: Record<string, VNode> = {
    Conversation: <Conversation key={identity} request={request} response={response} isOpen={isOpen} />,
    Frames: (
      <Frames key={identity} response={response} selected={frame} onSelect={(index) => showFrame(index)} />
    ),
    "Headers and body": <Wire key={identity} request={request} response={response} />,
    ...(comparison && { [COMPARISON]: comparison }),
  };
  const showFrame = (index: number): void => setChoice({ identity, tab: "Frames", frame: index });
  const wanted = props.opensOnComparison && comparison && !isOwnChoice ? COMPARISON : choice.tab;
  const tab = wanted in views ? wanted : "Conversation";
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
        <CopyButton label="Copy as curl" text={request.curl} />
        <div class="facts">{props.facts}</div>
      </header>
      {props.children}
      {!response.frames && (
        <Notice tone="warn">The log ran out of room, and let this response's frames go.</Notice>
      )}
      {!props.opensOnComparison && (
        <div class="card">
          <Figures row={row} endMs={endMs} />
          <Timeline response={response} endMs={endMs} selected={frame} onSelect={showFrame} />
        </div>
      )}
      <Tabs
        names={Object.keys(views)}
        current={tab}
        onChoose={(name) => setChoice({ identity, tab: name, frame })}
      >
        {views[tab]}
      </Tabs>
    </section>
  );
}
