import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CassetteDetail, CassetteRow } from "../../control/inspect/views.js";
import { get, SCOPE_URL } from "../api.js";
import { Badge } from "../parts/badge.js";
import { Notice } from "../parts/notice.js";
import { usePolled } from "../polling.js";
import { Pane } from "./pane.js";

const RETRY_MS = 2000;

export function CassettePane({ row: listed, revision }: { row: CassetteRow; revision: string }): VNode {
  const [chosen, choose] = useState({ id: "", take: 1 });
  const asked = chosen.id === listed.id ? Math.min(chosen.take, listed.takes) : undefined;
  const { value: detail, error } = usePolled(
    `${listed.id} ${asked} ${revision}`,
    RETRY_MS,
    () =>
      get<CassetteDetail>(`cassettes/${listed.id}`, {
        ...(asked && { take: String(asked) }),
        base: SCOPE_URL,
      }),
    () => true,
  );
  if (!detail) return <p class="empty">{error?.message ?? "Reading…"}</p>;
  const { row, take, note, recordedAt } = detail;
  return (
    <Pane
      identity={`${row.id} ${take}`}
      isStale={row.id !== listed.id}
      row={row}
      request={detail.request}
      response={detail.response}
      endMs={row.totalMs ?? 0}
      facts={
        <>
          {row.takes > 1 && (
            <select
              aria-label="Take"
              value={take}
              onChange={(event) => choose({ id: row.id, take: Number(event.currentTarget.value) })}
            >
              {Array.from({ length: row.takes }, (_, index) => (
                <option key={index} value={index + 1}>
                  Take {index + 1} of {row.takes}
                </option>
              ))}
            </select>
          )}
          {row.marks.map((word) => (
            <Badge key={word} word={word} />
          ))}
          <span>{row.file}</span>
          {recordedAt && <span>recorded {new Date(recordedAt).toLocaleString()}</span>}
        </>
      }
    >
      {note && <Notice tone="plain">{note}</Notice>}
    </Pane>
  );
}
