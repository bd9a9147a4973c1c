import { messageOf } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { Matcher } from "../../matching/matcher.js";
import { Checker, type Finding } from "../../upkeep/check/checker.js";
import { Fixer } from "../../upkeep/check/fix.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

interface FixedFile {
  readonly file: string;
  readonly redacted: string;
}

/** A file that cannot be written is named, and its secret is then a finding like any other. */
async function fixAll(workspace: Workspace): Promise<FixedFile[]> {
  const fixer = new Fixer(workspace.root, workspace.redactor);
  const fixed: FixedFile[] = [];
  const warn = (error: unknown): void => workspace.warn(messageOf(error));
  const surveyed: { path: string; time: number }[] = [];
  for (const { path, cassette } of workspace.entries("reading")) {
    if (!cassette) continue;
    fixer.survey(cassette);
    surveyed.push({ path, time: Date.parse(cassette.takes[0]?.recordedAt ?? "") || 0 });
  }
  // In the order of recording, so that each turn can again be stored as what it adds to the one before.
  for (const { path } of surveyed.sort((one, other) => one.time - other.time)) {
    const [entry] = workspace.entries("redacting", [path]);
    const result = entry?.cassette && (await fixer.fix(path, entry.cassette).catch(warn));
    if (result) fixed.push({ file: workspace.label(result.path), redacted: result.redacted });
  }
  for (const { path, cassette } of fixed.length ? workspace.entries("linking") : [])
    if (cassette) await fixer.followHolds(path, cassette).catch(warn);
  return fixed;
}

export function check(flags: WorkspaceFlags & { readonly fix?: boolean }): Promise<void> {
  return Workspace.run(flags, async (workspace) => {
    workspace.requireFolder();
    const fixed = flags.fix ? await fixAll(workspace) : undefined;
    const checker = new Checker(workspace.redactor, new Matcher(workspace.config.match), workspace.profiles);
    const byFile: Finding[][] = [];
    for (const { file, cassette, problem } of workspace.entries("checking")) {
      byFile.push(
        cassette ? checker.findings(file, cassette) : [{ file, kind: "damaged", message: problem }],
      );
    }
    const findings = byFile.flat();
    workspace.report({ checked: byFile.length, findings, fixed }, () => [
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
