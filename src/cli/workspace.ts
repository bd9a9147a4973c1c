import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder } from "../cassettes/folder.js";
import { type Cassette, CassetteReader } from "../cassettes/reader.js";
import { folderSource } from "../cassettes/source.js";
import { CassetteWriter } from "../cassettes/writer.js";
import { Registry } from "../providers/registry.js";
import { Redactor } from "../redaction/redactor.js";
import type { Config } from "../server/options.js";
import { messageOf, TapeError } from "../support/errors.js";
import { pathLabel } from "../support/files.js";
import { configFrom, type Flags } from "./flags.js";
import { Progress } from "./progress.js";
import { say, tell, warn } from "./terminal.js";

export interface WorkspaceFlags extends Flags {
  readonly json?: boolean;
}

/** `path` is inside the cassette folder. `file` is as the user would type it. */
export type FolderEntry = { readonly path: string; readonly file: string } & (
  | { readonly cassette: Cassette; readonly problem?: undefined }
  | { readonly cassette?: undefined; readonly problem: string }
);

/** What the cassette commands share: the config, the folder, and output that is redacted and safe to print. */
export class Workspace {
  readonly root: string;
  readonly redactor: Redactor;
  readonly profiles: Registry;
  readonly writer: CassetteWriter;
  private readonly reader: CassetteReader;

  private constructor(
    readonly config: Config & { readonly cassettes: string },
    readonly isJson: boolean,
  ) {
    this.root = resolve(config.cassettes);
    this.profiles = new Registry(config.providers);
    this.reader = new CassetteReader(folderSource(this.root), this.profiles);
    this.writer = new CassetteWriter(this.root, this.profiles);
    this.redactor = Redactor.create(config.redact, process.env);
  }

  /** Runs a command's work, which resolves to whether all is well. Even its errors are redacted. */
  static async run(
    flags: WorkspaceFlags,
    work: (workspace: Workspace) => boolean | Promise<boolean>,
  ): Promise<void> {
    const workspace = new Workspace(await configFrom(flags), flags.json === true);
    try {
      process.exitCode = (await work(workspace)) ? 0 : 1;
    } catch (error) {
      throw new TapeError(workspace.redactor.text(messageOf(error)), { cause: error });
    }
  }

  label(path = ""): string {
    return pathLabel(join(this.root, path));
  }

  requireFolder(): void {
    if (!existsSync(this.root)) throw new TapeError(`there is no cassette folder ${this.label()}`);
  }

  /** Reads the files one at a time, in the order of their paths. */
  *entries(activity: string, paths = listFolder(this.root).files): Generator<FolderEntry> {
    const progress = new Progress(activity, paths.length);
    const checked = new Set<string>();
    try {
      for (const path of paths.toSorted()) {
        yield this.read(path, checked);
        progress.step();
      }
    } finally {
      progress.clear();
    }
  }

  /** A line for people. With `--json` it goes to standard error. */
  say(line: string): void {
    (this.isJson ? tell : say)(this.redactor.text(line));
  }

  warn(message: string): void {
    warn(this.redactor.text(message));
  }

  /** The command's result: `data` with `--json`, else `lines`. */
  report(data: unknown, lines: () => Iterable<string>): void {
    if (!this.isJson) for (const line of lines()) this.say(line);
    // The escapes that make a line printable are also JSON's own.
    else for (const line of JSON.stringify(this.redactor.value(data), null, 2).split("\n")) say(line);
  }

  private read(path: string, checked: Set<string>): FolderEntry {
    const file = this.label(path);
    // A command may have rewritten it since it was read.
    this.reader.refresh(path, checked);
    const cassette = this.reader.tryRead(path);
    if (cassette instanceof TapeError) return { path, file, problem: cassette.message };
    // A folder may be larger than memory. A file of an older format may be needed for the next one.
    if (!cassette.isOutdated) this.reader.forget(path);
    return { path, file, cassette };
  }
}
