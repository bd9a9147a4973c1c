import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Names a file to which every server, in any process, adds the cassettes that it uses. `prune` sets it. */
export const USAGE_VARIABLE = "TOKENTAPE_USAGE_FILE";

export interface CassetteUse {
  /** Absolute paths. */
  readonly used: ReadonlySet<string>;
  readonly misses: number;
}

/** One JSON value a line. It is written at once, since a test process may just exit. */
function report(entry: string | null, environment: NodeJS.ProcessEnv): void {
  // A test may give its server an environment of its own, and its cassettes must not look unused for that.
  const file = environment[USAGE_VARIABLE] ?? process.env[USAGE_VARIABLE];
  if (file) appendFileSync(file, `${JSON.stringify(entry)}\n`);
}

export function usageReporter(root: string, environment: NodeJS.ProcessEnv): (path: string) => void {
  return (path) => report(join(root, path), environment);
}

/** A miss that should fail the run, though a test may have swallowed it. */
export function reportMiss(): void {
  report(null, process.env);
}

export function readUsage(file: string): CassetteUse {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  const paths = lines.map((line) => JSON.parse(line) as string | null).filter((path) => path !== null);
  return { used: new Set(paths), misses: lines.length - paths.length };
}
