import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, posix, relative, sep } from "node:path";
import { isCassetteName, listFolder } from "../../cassettes/folder.js";
import { type CassetteSource, folderSource } from "../../cassettes/source.js";
import { folderOf } from "../../cassettes/turn.js";
import { codeOf, messageOf, TapeError } from "../../support/errors.js";
import { Groups } from "../../support/groups.js";

/** A cassette folder at two points of its history. */
export interface Versions {
  readonly before: CassetteSource;
  readonly after: CassetteSource;
  /** The files that differ, or that only one has. */
  readonly paths: readonly string[];
}

const MOST_BYTES = 2 ** 31 - 1;
const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));
const isCassette = (path: string): boolean =>
  isCassetteName(posix.basename(path)) && !/(?:^|\/)(?:\.|node_modules\/)/.test(path);

/** Asks git about one folder, which need not exist any more. */
class Repository {
  private readonly cwd: string;
  /** The cassette folder inside `cwd`, with a slash at its end unless it is `cwd` itself. */
  private readonly prefix: string;

  constructor(root: string) {
    this.cwd = nearestExisting(root);
    this.prefix = root === this.cwd ? "" : `${relative(this.cwd, root).replaceAll(sep, "/")}/`;
  }

  commitOf(ref: string): string {
    this.run(["rev-parse", "--git-dir"]);
    const words = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref || "HEAD"}^{commit}`];
    return this.run(words, `git knows no commit "${ref || "HEAD"}"`)
      .toString()
      .trim();
  }

  mergeBase(one: string, other: string): string {
    return this.run(
      ["merge-base", one, other],
      "the two commits have no common ancestor here; fetch more history",
    )
      .toString()
      .trim();
  }

  /** The id of each cassette's content. */
  filesAt(commit: string): Map<string, string> {
    const rows = this.list("ls-tree", "-r", commit).map(
      (row) => /^100\d+ blob (\w+)\t(.*)$/s.exec(row) ?? [],
    );
    const files = rows.flatMap(([, id, path]) =>
      id && path ? [[path.slice(this.prefix.length), id] as const] : [],
    );
    return new Map(files.filter(([path]) => isCassette(path)));
  }

  changedSince(commit: string): string[] {
    return this.list("diff", "--name-only", "--relative", "--no-renames", commit).map((path) =>
      path.slice(this.prefix.length),
    );
  }

  /** With all the files of these folders, since one of an older format may need its neighbours. */
  source(files: ReadonlyMap<string, string>, folders: ReadonlySet<string>): CassetteSource {
    const wanted = [...files].filter(([path]) => folders.has(folderOf(path)));
    const output = this.run(["cat-file", "--batch"], undefined, wanted.map(([, id]) => `${id}\n`).join(""));
    const contents = new Map<string, Buffer>();
    const byFolder = new Groups<string, string>();
    let end = -1;
    for (const [path] of wanted) {
      const start = output.indexOf("\n", end + 1) + 1;
      end = start + Number(output.toString("latin1", end + 1, start).split(" ")[2] ?? -1);
      contents.set(path, output.subarray(start, end));
      byFolder.add(folderOf(path), path);
    }
    return {
      list: (folder) => byFolder.of(folder).sort(),
      stampOf: (path) => (contents.has(path) ? path : undefined),
      read(path) {
        if (!contents.has(path)) throw new Error("the commit has no such file");
        return { text: String(contents.get(path)), stamp: path };
      },
    };
  }

  private list(command: string, ...words: string[]): string[] {
    return this.run([command, "-z", ...words, "--", this.prefix || "."])
      .toString()
      .split("\0")
      .filter(Boolean);
  }

  private run(words: string[], failure?: string, input?: string): Buffer {
    const options = { cwd: this.cwd, input, maxBuffer: MOST_BYTES };
    const { error, status, stdout, stderr } = spawnSync("git", ["--literal-pathspecs", ...words], options);
    if (error)
      throw new TapeError(
        codeOf(error) === "ENOENT"
          ? "diff needs git, and there is none on PATH"
          : `git failed: ${messageOf(error)}`,
      );
    if (status !== 0)
      throw new TapeError(
        failure ??
          `git: ${String(stderr)
            .replace(/^fatal: /, "")
            .trim()}`,
      );
    return stdout;
  }
}

/** `range` is a commit, `A..B` or `A...B`, as git has them. With no `B`, the files on disk are meant. */
export function versionsOf(root: string, range: string): Versions {
  const repository = new Repository(root);
  const [, from = range, dots, to] = /^(.*?)(\.\.\.?)(.*)$/s.exec(range) ?? [];
  const [first, last] = [repository.commitOf(from), to ? repository.commitOf(to) : undefined];
  const base = dots === "..." ? repository.mergeBase(first, last ?? "HEAD") : first;
  const old = repository.filesAt(base);
  const now = last ? repository.filesAt(last) : undefined;
  const present = new Set(now?.keys() ?? listFolder(root).files);
  const edited = new Set(
    now ? [...present].filter((path) => old.get(path) !== now.get(path)) : repository.changedSince(base),
  );
  const differs = (path: string): boolean => edited.has(path) || old.has(path) !== present.has(path);
  const paths = [...new Set([...old.keys(), ...present])].filter(differs).sort();
  const folders = new Set(paths.map(folderOf));
  return {
    before: repository.source(old, folders),
    after: now ? repository.source(now, folders) : folderSource(root),
    paths,
  };
}
