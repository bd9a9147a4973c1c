import type { VNode } from "preact";
import type { CassetteDetail, ConversationView } from "../../inspection/views.js";
import { get, SCOPE_URL } from "../api.js";
import { Badges } from "../parts/badge.js";
import { Notice } from "../parts/notice.js";
import { go, hrefOf, usePlace } from "../place.js";
import { useLoaded } from "../polling.js";
import { Pane } from "./pane.js";

/** `id` need not be in the list: the server then says what has become of the file. */
export function CassettePane({
  id,
  takes,
  revision,
}: {
  id: string;
  takes: number;
  revision: string;
}): VNode {
  const { choices } = usePlace();
  const asked = Number(choices.take) <= takes ? choices.take : undefined;
  const { value, error } = useLoaded(`${id} ${asked} ${revision}`, () =>
    Promise.all([
      get<CassetteDetail>(`cassettes/${id}`, { ...(asked && { take: asked }), base: SCOPE_URL }),
      get<ConversationView>(`cassettes/${id}/conversation`),
    ]),
  );
  if (!value || error) {
    return (
      <section class="empty" aria-label="Detail">
        {error ? <Notice tone="bad">{error.message}</Notice> : "Reading…"}
      </section>
    );
  }
  const [{ row, take, request, response, note, recordedAt }, conversation] = value;
  const takeCount = row.statuses.length;
  return (
    <Pane
      {...{ row, take, request, response, conversation }}
      identity={`${row.id} ${take}`}
      isStale={row.id !== id}
      hrefOf={(attempt) =>
        hrefOf("cassettes", attempt.id, { ...choices, group: "", take: String(attempt.take) })
      }
      endMs={row.totalMs ?? 0}
      facts={
        <>
          {takeCount > 1 && (
            <select
              aria-label="Take"
              value={take}
              onChange={(event) => go({ id: row.id, choices: { take: event.currentTarget.value } })}
            >
              {Array.from({ length: takeCount }, (_, index) => (
                <option key={index} value={index + 1}>
                  Take {index + 1} of {takeCount}
                </option>
              ))}
            </select>
          )}
          <Badges words={row.marks} />
          <span>{row.file}</span>
          {row.model && <span>{row.model}</span>}
          {recordedAt && <span>recorded {new Date(recordedAt).toLocaleString()}</span>}
        </>
      }
    >
      {note && <Notice tone="plain">{note}</Notice>}
    </Pane>
  );
}
