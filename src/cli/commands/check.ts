import { Matcher } from "../../cassettes/matcher.js";
import { plural } from "../../core/printable.js";
import { buildProfiles } from "../../providers/index.js";
import { Checker, type Finding } from "../../upkeep/check/checker.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

export function check(flags: WorkspaceFlags): Promise<void> {
  return Workspace.run(flags, (workspace) => {
    workspace.requireFolder();
    const { match, providers } = workspace.config;
    const checker = new Checker(workspace.redactor, new Matcher(match), buildProfiles(providers));
    const byFile: Finding[][] = [];
    for (const { file, cassette, problem } of workspace.entries("checking")) {
      byFile.push(
        cassette ? checker.findings(file, cassette) : [{ file, kind: "damaged", message: problem }],
      );
    }
    const findings = byFile.flat();
    workspace.report({ checked: byFile.length, findings }, () => [
      ...findings.map(({ file, kind, message }) => `${file}: ${kind}: ${message}`),
      `Checked ${plural(byFile.length, "file")} in ${workspace.label()}: ${plural(findings.length, "finding")}.`,
    ]);
    return findings.length === 0;
  });
}
