import { TapeError } from "../../support/errors.js";
import { printable } from "../../support/printable.js";
import { differencesIn } from "../../upkeep/diff/differences.js";
import { versionsOf } from "../../upkeep/diff/git.js";
import { MARKDOWN, PLAIN, reportLines } from "../../upkeep/diff/report.js";
import { Workspace, type WorkspaceFlags } from "../workspace.js";

export function diff(range: string, flags: WorkspaceFlags & { readonly markdown?: boolean }): Promise<void> {
  if (flags.markdown && flags.json) throw new TapeError("give --markdown or --json, and not both");
  return Workspace.run(flags, (workspace) => {
    const versions = versionsOf(workspace.root, range);
    if (versions.paths.length === 0) workspace.requireFolder();
    const differences = differencesIn(versions, workspace);
    for (const problem of differences.problems) workspace.warn(problem);
    // It is redacted already, and may have thousands of lines.
    const lines = flags.json
      ? JSON.stringify(differences, null, 2).split("\n")
      : [...reportLines(differences.turns, range, flags.markdown ? MARKDOWN : PLAIN)];
    process.stdout.write(lines.map((line) => `${printable(line.replaceAll("\t", "  "))}\n`).join(""));
    return differences.problems.length === 0;
  });
}
