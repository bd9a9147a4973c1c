import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const scratch = mkdtempSync(join(tmpdir(), "tokentape-agents-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

function install(program: string, words: string[]): void {
  execFileSync(program, words, { stdio: ["ignore", "ignore", "inherit"] });
}

/** The `node_modules` that has this package: in `AGENTS_NPM_FOLDER`, or else newly installed. */
export function npmModules(name: string): string {
  const given = process.env.AGENTS_NPM_FOLDER;
  if (given) return resolve(given, "node_modules");
  install("npm", ["install", "--prefix", scratch, "--no-audit", "--no-fund", name]);
  return join(scratch, "node_modules");
}

/** A Python that has this package: `AGENTS_PYTHON`, or else that of a new virtual environment. */
export function pythonWith(requirement: string): string {
  if (process.env.AGENTS_PYTHON) return process.env.AGENTS_PYTHON;
  install("python3", ["-m", "venv", join(scratch, "venv")]);
  const python = join(scratch, "venv/bin/python");
  install(python, ["-m", "pip", "install", "--quiet", requirement]);
  return python;
}
