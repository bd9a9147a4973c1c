import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangeView, RequestDetail } from "../../inspection/views.js";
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

function DiffTable({ recorded, sent }: { recorded: string; sent: string }): VNode {
  const rows = useMemo(() => diffRows(recorded, sent), [recorded, sent]);
  return (
    <>
      <table>
        <thead>
          <tr>
            <th>Recorded</th>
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
    </>
  );
}

/** One thing that changed, in the user's terms. `suffix` goes after its title. */
export function Change({ change, suffix = "" }: { change: ChangeView; suffix?: string }): VNode {
  const { title, line, diff } = change;
  const side = (sign: string): string =>
    diff.flatMap((text) => (text.startsWith(sign) ? text.slice(sign.length) : [])).join("\n");
  return (
    <>
      <h3>
        {title}
        {line && ` at line ${line}`}
        {suffix}
      </h3>
      {diff.length > 0 && <DiffTable recorded={side("- ")} sent={side("+ ")} />}
      {diff.map((text) => /^[^-+]/.test(text) && <p key={text}>{text}</p>)}
    </>
  );
}

export function WaysOn({ sentences }: { sentences: readonly string[] }): VNode {
  return (
    <ul aria-label="Ways on">
      {sentences.map((sentence) => (
        <li key={sentence}>{sentence}</li>
      ))}
    </ul>
  );
}

interface Props {
  readonly nearest: NonNullable<RequestDetail["nearest"]>;
  readonly waysOn: readonly string[];
}

export function Comparison({ nearest: { id, file, changes, bodies }, waysOn }: Props): VNode {
  const [showsBodies, setShowsBodies] = useState(changes.length === 0);
  return (
    <div class="comparison">
      <p>
        The nearest is <a href={hrefOf("cassettes", id)}>{file}</a>.
      </p>
      {changes.map((change, index) => (
        <Change key={index} change={change} />
      ))}
      <WaysOn sentences={waysOn} />
      {bodies && (
        <button
          type="button"
          class="more"
          aria-expanded={showsBodies}
          onClick={() => setShowsBodies(!showsBodies)}
        >
          Both requests in full
        </button>
      )}
      {bodies && showsBodies && <DiffTable {...bodies} />}
    </div>
  );
}
