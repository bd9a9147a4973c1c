import { existsSync } from "node:fs";
import { join } from "node:path";
import { audioFilesOf } from "../../cassettes/audio-file.js";
import { Fixer } from "../../cassettes/fixer.js";
import { folderOf, partsOf, type Turn } from "../../cassettes/turn.js";
import { Matcher } from "../../matching/matcher.js";
import { messageOf, TapeError } from "../../support/errors.js";
import { Groups } from "../../support/groups.js";
import { plural } from "../../support/printable.js";
import { Checker, type CheckerOptions, type Finding } from "../../upkeep/check/checker.js";
import { type FolderEntry, Workspace, type WorkspaceFlags } from "../workspace.js";

interface FixedFile {
  readonly file: string;
  readonly redacted: string;
}

interface CheckFlags extends WorkspaceFlags {
  readonly fix?: boolean;
  readonly fresh?: true | string;
}

const HOURS_IN = { h: 1, d: 24, w: 7 * 24 };

/** The time before which a take is too old. */
function oldestAllowed(age: string): number {
  const [, count, unit] = /^(\d+)([hdw])$/.exec(age) ?? [];
  if (!unit) throw new TapeError(`--fresh: "${age}" must be an age in hours, days or weeks, such as 90d`);
  return Date.now() - Number(count) * HOURS_IN[unit as keyof typeof HOURS_IN] * 3_600_000;
}

/** The turns of each file. In the older formats a conversation has a file for each turn, so those come by folder. */
function* conversationsIn(
  entries: Iterable<FolderEntry>,
  onEntry: (entry: FolderEntry) => void,
): Generator<readonly Turn[]> {
  const outdated = new Groups<string, Turn>();
  for (const entry of entries) {
    onEntry(entry);
    const { turns = [], isOutdated } = entry.cassette ?? {};
    if (!isOutdated) yield turns;
    else for (const turn of turns) outdated.add(turn.folder, turn);
  }
  for (const turns of outdated.values()) yield [...turns];
}

/** A folder that cannot be written is named, and its secrets are then findings like any other. */
async function fixAll(workspace: Workspace): Promise<{ fixed: FixedFile[]; upgraded: number }> {
  const fixer = new Fixer(workspace.redactor);
  const warn = (error: unknown): void => workspace.warn(messageOf(error));
  /** How many files of older formats each has. */
  const folders = new Map<string, number>();
  const count = ({ path, cassette }: FolderEntry): void => {
    if (cassette)
      folders.set(folderOf(path), (folders.get(folderOf(path)) ?? 0) + Number(cassette.isOutdated));
  };
  for (const turns of conversationsIn(workspace.entries("reading"), count)) fixer.survey(turns);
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

function findAll(
  workspace: Workspace,
  fresh: CheckerOptions["fresh"],
): { checked: number; findings: Finding[] } {
  const { redactor, profiles, config } = workspace;
  const label = (path: string): string => workspace.label(path);
  const checker = new Checker({ redactor, profiles, matcher: new Matcher(config.match), label, fresh });
  const findings: Finding[] = [];
  let checked = 0;
  const checkFile = ({ file, cassette, problem }: FolderEntry): void => {
    checked++;
    if (!cassette) findings.push({ file, kind: "damaged", message: problem });
    else if (cassette.note && redactor.text(cassette.note) !== cassette.note)
      findings.push({ file, kind: "secret", message: "text to redact is in note" });
    for (const name of audioFilesOf(cassette?.turns ?? [])) {
      if (!existsSync(join(workspace.root, cassette?.turns[0]?.folder ?? "", name)))
        findings.push({
          file,
          kind: "damaged",
          message: `${name}, which holds a session's audio, is missing`,
        });
    }
  };
  for (const turns of conversationsIn(workspace.entries("checking"), checkFile))
    for (const finding of checker.findings(turns)) findings.push(finding);
  const fileOf = ({ file }: Finding): string => partsOf(file).cassette;
  findings.sort((one, other) => Number(fileOf(one) > fileOf(other)) - Number(fileOf(one) < fileOf(other)));
  return { checked, findings };
}

const ADVICE: Partial<Record<Finding["kind"], string>> = {
  secret: "tokentape check --fix redacts the secrets.",
  stale: "Recording renews the stale takes, and replays the others.",
  old: "Recording with --overwrite renews the old takes.",
};

export function check(flags: CheckFlags): Promise<void> {
  const fresh = typeof flags.fresh === "string" ? { since: oldestAllowed(flags.fresh) } : flags.fresh && {};
  return Workspace.run(flags, async (workspace) => {
    workspace.requireFolder();
    const { fixed, upgraded } = flags.fix ? await fixAll(workspace) : {};
    const { checked, findings } = findAll(workspace, fresh);
    const kinds = new Set(findings.map(({ kind }) => kind));
    if (fixed) kinds.delete("secret");
    workspace.report({ checked, findings, fixed, upgraded }, () => [
      ...(upgraded ? [`Rewrote ${plural(upgraded, "file")} of an older format.`] : []),
      ...(fixed ?? []).map(({ file, redacted }) => `${file}: redacted ${redacted}`),
      ...findings.map(({ file, kind, message }) => `${file}: ${kind}: ${message}`),
      `Checked ${plural(checked, "file")} in ${workspace.label()}: ${plural(findings.length, "finding")}.`,
      ...(fixed?.length
        ? ["Replace any credential that was ever committed: it is still in the history."]
        : []),
      ...[...kinds].flatMap((kind) => ADVICE[kind] ?? []),
    ]);
    return findings.length === 0;
  });
}
