// What the Vitest and Jest plugins share.
import { folderName } from "../cassettes/names.js";
import type { LocalScope } from "./local-scope.js";
import { recordingOptions } from "./recording-options.js";
import { type LocalTape, openTape, type TapeOptions } from "./tape.js";

export interface RunnerOptions extends TapeOptions {
  /** Whether every test, and every `beforeAll`, begins with `tape.intercept()`. Default: false. */
  readonly intercept?: boolean;
}

/** Where a test, or a group's hooks, stand in a suite. */
export interface TestPlace {
  /** From the project's root. */
  readonly file: string;
  readonly title: string;
  /** For a test: the titles of those above it in the file, so that running only some does not change its folder. */
  readonly earlier?: readonly string[];
}

const RECORD_HINT = "To record it, run the test with TOKENTAPE_RECORD={provider}";

/** The server that the tests of one file share. */
export async function openRunnerServer({ intercept: _, ...options }: RunnerOptions): Promise<LocalTape> {
  return openTape({ ...options, ...(await recordingOptions(options)) });
}

/** A scope with a cassette folder and a verdict of its own. */
export function openTestScope(server: LocalTape, { file, title, earlier }: TestPlace): LocalScope {
  // Some file systems do not tell upper case from lower.
  const twins = earlier?.filter((other) => other.toLowerCase() === title.toLowerCase()).length ?? 0;
  const steps = [...file.split("/"), twins > 0 ? `${title} #${twins + 1}` : title];
  const tape = server.scope({ folder: steps.map(folderName).join("/"), recordHint: RECORD_HINT });
  tape.state.isJudgedApart = true;
  if (earlier) tape.state.claimFolder();
  return tape;
}
