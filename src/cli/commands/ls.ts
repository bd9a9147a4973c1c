import { type CassetteOverview, overviewOf } from "../../cassettes/overview.js";
import { plural, shortened } from "../../support/printable.js";
import { table } from "../table.js";
import { formatDuration } from "../terminal.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

type Row = CassetteOverview & { readonly file: string; readonly stale: boolean };

const HEADINGS = ["PROVIDER", "MODEL", "STATUS", "TAKES", "EVENTS", "TIME", "PROMPT", "FILE"];

function cellsOf(row: Row, workspace: Workspace): string[] {
  const fitted = (text: string, width: number): string =>
    shortened(workspace.redactor.text(text).replace(/\s+/g, " ").trim(), width);
  const isBroken = row.failure !== undefined && row.status < 400;
  return [
    row.provider,
    fitted(row.model ?? "-", 28),
    `${row.status}${row.ending === "cut" ? " cut" : isBroken ? " failed" : ""}${row.stale ? " stale" : ""}`,
    String(row.takes),
    row.isStream ? String(row.events) : "-",
    `${row.timing ? "~" : ""}${formatDuration(row.totalMs)}`,
    fitted(row.prompt || `${row.method} ${row.path}`, 40),
    row.file,
  ];
}

export function ls(flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, (workspace) => {
    const rows: Row[] = [];
    const problems: string[] = [];
    let files = 0;
    for (const { file, cassette, problem } of workspace.entries("reading")) {
      if (cassette) files++;
      else problems.push(`${file}: ${problem}`);
      for (const turn of cassette?.turns ?? [])
        rows.push({
          file: workspace.label(turn.path),
          ...overviewOf(turn.content()),
          stale: turn.hasStaleTake(),
        });
    }
    const stale = rows.filter((row) => row.stale).length;
    workspace.report(rows, () => [
      ...(rows.length > 0 ? table([HEADINGS, ...rows.map((row) => cellsOf(row, workspace))]) : []),
      `${plural(files, "cassette")} in ${workspace.label()}${rows.length > files ? `, with ${rows.length} turns` : ""}`,
      ...(stale > 0
        ? [
            `Stale: ${plural(stale, "turn")}, answered for an earlier form of the request. Recording renews them.`,
          ]
        : []),
    ]);
    for (const problem of problems) workspace.warn(problem);
    return problems.length === 0;
  });
}
