import type { VNode } from "preact";
import type { RequestView, ResponseView } from "../../inspection/views.js";
import { LongText } from "../parts/long-text.js";
import { Warnings } from "../parts/notice.js";

function Headers({ title, headers }: { title: string; headers: RequestView["headers"] }): VNode | null {
  const entries = Object.entries(headers);
  if (entries.length === 0) return null;
  return (
    <section>
      <h3>{title}</h3>
      <dl class="code">
        {entries.map(([name, value]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name}:`}>{String(value)}</dd>,
        ])}
      </dl>
    </section>
  );
}

export function Wire({ request, response }: { request: RequestView; response: ResponseView }): VNode {
  return (
    <div class="wire">
      <Headers title="Request headers" headers={request.headers} />
      <Headers title="Response headers" headers={response.headers} />
      {request.body && (
        <section>
          <h3>Request body</h3>
          <LongText text={request.body} isCode />
        </section>
      )}
      <section>
        <h3>As curl</h3>
        <Warnings texts={request.curlNotes} />
        <LongText text={request.curl} isCode />
      </section>
    </div>
  );
}
