import type { VNode } from "preact";
import type { SourceView } from "../../inspection/views.js";

/** A model wrote the address, so only a web page's becomes a link. Nothing is fetched until it is clicked. */
function Source({ url = "", title, quote }: SourceView): VNode {
  return (
    <li>
      {/^https?:\/\//i.test(url) ? (
        <a href={url} target="_blank" rel="noreferrer noopener">
          {title || url}
        </a>
      ) : (
        title || url || "a document of the request"
      )}
      {title && url && <span class="quiet clipped">{url}</span>}
      {quote && <q class="quiet clipped">{quote}</q>}
    </li>
  );
}

export function Sources({
  label,
  sources = [],
}: {
  label: string;
  sources?: readonly SourceView[];
}): VNode | null {
  if (sources.length === 0) return null;
  return (
    <ol class="sources" aria-label={label}>
      {sources.map((source, index) => (
        <Source key={index} {...source} />
      ))}
    </ol>
  );
}
