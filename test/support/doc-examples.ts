import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { cleanEnv, cliPath, startCli } from "./cli.js";
import { scratchFolder, writeFile } from "./folders.js";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const USUAL_URL = "http://127.0.0.1:8273";

/** The fenced blocks of a page, such as `docs/sweep.md`: `{ language, tags, code }`. Tags follow the language. */
export function codeBlocks(page) {
  const source = readFileSync(join(repository, page), "utf8").replaceAll("\r\n", "\n");
  return [...source.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)].map(([, info, code]) => {
    const [language, ...tags] = info.split(" ");
    return { language, tags, code };
  });
}

/** A folder like a user's project, with the built package and our own dependencies installed. */
export function userProject() {
  const folder = scratchFolder();
  const [ours, theirs] = [repository, folder].map((root) => join(root, "node_modules"));
  mkdirSync(join(theirs, ".bin"), { recursive: true });
  for (const name of readdirSync(ours))
    if (!name.startsWith(".")) symlinkSync(join(ours, name), join(theirs, name));
  for (const name of ["vitest", "jest"]) symlinkSync(join(ours, ".bin", name), join(theirs, ".bin", name));
  symlinkSync(repository, join(theirs, "tokentape"));
  symlinkSync(cliPath, join(theirs, ".bin", "tokentape"));
  writeFile(folder, "package.json", { type: "module" });
  return folder;
}

/** Runs shell text in a folder, up to its first failing line: `{ status, stdout, stderr }`. */
export async function runShell(script, cwd, env = {}) {
  const outside = Object.entries(cleanEnv).filter(([name]) => !/^(?:VITEST|FORCE_COLOR|npm_)/.test(name));
  const PATH = join(cwd, "node_modules", ".bin") + delimiter + process.env.PATH;
  const child = spawn("sh", ["-ec", script], {
    cwd,
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...Object.fromEntries(outside), PATH, NO_COLOR: "1", npm_config_offline: "true", ...env },
  });
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr };
}

/** Matches output as a page shows it: `…` stands for any text, and where it `varies`, a number for any number. */
function patternOf(shown, varies) {
  const literal = shown.trimEnd().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp((varies ? literal.replace(/\d+/g, "\\d+") : literal).replace(/^…\n|…/gm, "[^]*?"));
}

/**
 * Follows a page from top to bottom, as a reader would. Returns the project's folder.
 * - A block that begins with a comment that names a file, such as `// app.js`, is saved under that name.
 * - An `sh` block is run, as `adapt` rewrites it. It must exit with 0, or as its tag `exit=1` says.
 * - One tagged `server` is left running on a free port, which later blocks get in place of the usual one.
 * - A block tagged `output` must be part of what the last `sh` block printed. See `patternOf`.
 * - A block tagged `skip` is left out. Any other block fails the test, so that none goes unchecked.
 */
export async function runPage(page, { env = {}, folder = userProject(), adapt = (code) => code } = {}) {
  let printed = "";
  let url = USUAL_URL;
  for (const { language, tags, code } of codeBlocks(page)) {
    const file = /^(?:\/\/|#) ([\w./-]+\.\w+)\n/.exec(code)?.[1];
    if (tags.includes("skip")) continue;
    if (file) {
      writeFile(folder, file, code);
    } else if (tags.includes("output")) {
      expect(printed).toMatch(patternOf(code, tags.includes("varies")));
    } else if (tags.includes("server")) {
      ({ url } = await startCli(code.replace("npx tokentape", "").trim().split(" "), { cwd: folder }));
    } else {
      expect(language, `${page} has a block that is neither run nor saved:\n${code}`).toBe("sh");
      const { status, stdout, stderr } = await runShell(adapt(code.replaceAll(USUAL_URL, url)), folder, env);
      const wanted = Number(tags.find((tag) => tag.startsWith("exit="))?.slice("exit=".length) ?? 0);
      expect(status, `${code}\n${stdout}${stderr}`).toBe(wanted);
      printed = stdout;
    }
  }
  return folder;
}
