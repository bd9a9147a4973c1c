import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Names a file to which every server, in any process, adds the cassettes that it uses. `prune` sets it. */
export const USAGE_VARIABLE = "TOKENTAPE_USAGE_FILE";

export interface CassetteUse {
  /** Absolute paths. */
  readonly used: readonly string[];
  /** Each was the nearest to a request that no cassette matched. */
  readonly nearlyUsed: readonly string[];
  readonly misses: number;
}

type UsageLine = { used: string } | { near: string } | { miss: true };

/** A test may give its server an environment of its own, and its cassettes must not look unused for that. */
function usageFile(environment: NodeJS.ProcessEnv): string | undefined {
  return environment[USAGE_VARIABLE] ?? process.env[USAGE_VARIABLE];
}

/** One JSON value a line. It is written at once, since a test process may just exit. */
function report(entry: UsageLine, file: string | undefined): void {
  if (file) appendFileSync(file, `${JSON.stringify(entry)}\n`);
}

export function usageReporter(root: string, environment: NodeJS.ProcessEnv): (path: string) => void {
  const file = usageFile(environment);
  return file ? (path) => report({ used: join(root, path) }, file) : () => {};
}

/** `undefined` unless `prune` is watching, so that nobody else pays for finding the nearest cassette. */
export function nearMissReporter(
  root: string,
  environment: NodeJS.ProcessEnv,
): ((path: string) => void) | undefined {
  const file = usageFile(environment);
  return file ? (path) => report({ near: join(root, path) }, file) : undefined;
}

/** A miss that should fail the run, though a test may have swallowed it. */
export function reportMiss(): void {
  report({ miss: true }, usageFile(process.env));
}

export function readUsage(file: string): CassetteUse {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  const entries = lines.map((line) => JSON.parse(line) as UsageLine);
  return {
    used: entries.flatMap((entry) => ("used" in entry ? entry.used : [])),
    nearlyUsed: entries.flatMap((entry) => ("near" in entry ? entry.near : [])),
    misses: entries.filter((entry) => "miss" in entry).length,
  };
}
