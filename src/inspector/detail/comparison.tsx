import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { RequestDetail } from "../../inspection/views.js";
import { counted } from "../figures.js";
import { hrefOf } from "../place.js";
import { type DiffRow, diffRows, type Stretch } from "./diff-rows.js";

const ROWS_SHOWN = 2000;

function Side({ stretches, Mark }: { stretches: Stretch[] | undefined; Mark: "del" | "ins" }): VNode {
  return (
    <td class={stretches ? Mark : "absent"}>
      {stretches?.map(({ text, isChanged }) => (isChanged ? <Mark>{text}</Mark> : text))}
    </td>
  );
}

function Cells({ row }: { row: DiffRow }): VNode {
  if (row.kind === "skipped") return <td colSpan={2}>{counted(row.lines, "equal line")}</td>;
  return row.kind === "same" ? (
    <>
      <td>{row.text}</td>
      <td>{row.text}</td>
    </>
  ) : (
    <>
      <Side stretches={row.recorded} Mark="del" />
      <Side stretches={row.sent} Mark="ins" />
    </>
  );
}

export function Comparison({ nearest }: { nearest: NonNullable<RequestDetail["nearest"]> }): VNode {
  const { id, file, fields, recorded, sent } = nearest;
  const rows = useMemo(() => diffRows(recorded, sent), [recorded, sent]);
  return (
    <div class="comparison">
      <p>
        Differs in{" "}
        {fields.map((field) => (
          <code key={field}>{field}</code>
        ))}
        {fields.length === 0 && "redacted text only"}
      </p>
      <table>
        <thead>
          <tr>
            <th class="clipped">
              Recorded in <a href={hrefOf("cassettes", id)}>{file}</a>
            </th>
            <th>Sent</th>
          </tr>
        </thead>
        <tbody class="code">
          {rows.slice(0, ROWS_SHOWN).map((row, index) => (
            <tr key={index} class={row.kind}>
              <Cells row={row} />
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > ROWS_SHOWN && <p>{counted(rows.length - ROWS_SHOWN, "more line")} not shown.</p>}
    </div>
  );
}
