import { Fixer } from "../../cassettes/fixer.js";
import { folderOf } from "../../cassettes/turn.js";
import { messageOf } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { Matcher } from "../../matching/matcher.js";
import { Checker, type Finding } from "../../upkeep/check/checker.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface FixedFile {
  readonly file: string;
  readonly redacted: string;
}

/** A folder that cannot be written is named, and its secrets are then findings like any other. */
async function fixAll(workspace: Workspace): Promise<{ fixed: FixedFile[]; upgraded: number }> {
  const fixer = new Fixer(workspace.redactor);
  const warn = (error: unknown): void => workspace.warn(messageOf(error));
  /** How many files of older formats each has. */
  const folders = new Map<string, number>();
  for (const { path, cassette } of workspace.entries("reading")) {
    if (!cassette) continue;
    fixer.survey(cassette);
    folders.set(folderOf(path), (folders.get(folderOf(path)) ?? 0) + Number(cassette.isOutdated));
  }
  const fixed: FixedFile[] = [];
  let upgraded = 0;
  for (const [folder, outdated] of folders) {
    const files = await workspace.writer.edit(folder, (draft) => fixer.fix(draft)).catch(warn);
    for (const { path, redacted } of files ?? []) fixed.push({ file: workspace.label(path), redacted });
    if (files) upgraded += outdated;
  }
  for (const folder of fixed.length > 0 ? folders.keys() : [])
    await workspace.writer.edit(folder, (draft) => fixer.followHolds(draft)).catch(warn);
  return { fixed, upgraded };
}

export function check(flags: WorkspaceFlags & { readonly fix?: boolean }): Promise<void> {
  return Workspace.run(flags, async (workspace) => {
    workspace.requireFolder();
    const { fixed, upgraded } = flags.fix ? await fixAll(workspace) : {};
    const checker = new Checker(workspace.redactor, new Matcher(workspace.config.match), workspace.profiles);
    const byFile: Finding[][] = [];
    for (const { file, cassette, problem } of workspace.entries("checking")) {
      byFile.push(
        cassette
          ? cassette.turns.flatMap((turn) => checker.findings(workspace.label(turn.path), turn))
          : [{ file, kind: "damaged", message: problem }],
      );
    }
    const findings = byFile.flat();
    workspace.report({ checked: byFile.length, findings, fixed, upgraded }, () => [
      ...(upgraded ? [`Rewrote ${plural(upgraded, "file")} of an older format.`] : []),
      ...(fixed ?? []).map(({ file, redacted }) => `${file}: redacted ${redacted}`),
      ...findings.map(({ file, kind, message }) => `${file}: ${kind}: ${message}`),
      `Checked ${plural(byFile.length, "file")} in ${workspace.label()}: ${plural(findings.length, "finding")}.`,
      ...(fixed?.length
        ? ["Replace any credential that was ever committed: it is still in the history."]
        : []),
      ...(!fixed && findings.some(({ kind }) => kind === "secret")
        ? ["tokentape check --fix redacts the secrets."]
        : []),
    ]);
    return findings.length === 0;
  });
}
