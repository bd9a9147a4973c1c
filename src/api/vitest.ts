import * as vitest from "vitest";
import { runAs, type Test } from "./intercept/callers.js";
import type { LocalTape, Tape, TapeOptions } from "./tape.js";
import type { TapeScope } from "./tape-scope.js";

export interface TapeFixtures {
  /** This test's own scope. */
  tape: TapeScope;
  /** The server that the tests of one file share. */
  tapeServer: Tape;
}

const RECORD_HINT = "To record it, run the test with TOKENTAPE_RECORD={provider}";

/** Marks all that a test starts as its own, also where a hook or a fixture intercepts for it. Needs Vitest 4.1. */
function followTests(): void {
  vitest.aroundEach?.((run, { task }) => {
    const test: Test = { name: task.name };
    return runAs(test, run).finally(() => Object.assign(test, { hasEnded: true }));
  });
}

/** Vitest's `test`, with a `tape` fixture. A miss, or a fault that never struck, fails the test. */
export function tapeTest(options: TapeOptions = {}): vitest.TestAPI<TapeFixtures> {
  followTests();
  return vitest.test.extend<TapeFixtures>({
    tapeServer: [
      // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
      async ({}, use): Promise<void> => {
        const { openTape, recordingOptions } = await import("./library.js");
        const server = await openTape({ ...options, ...(await recordingOptions(options)) });
        await use(server);
        await server.close();
      },
      { scope: "file" },
    ],
    tape: async ({ tapeServer, task }, use): Promise<void> => {
      const { folderOf } = await import("./library.js");
      const tape = (tapeServer as LocalTape).scope({ folder: folderOf(task), recordHint: RECORD_HINT });
      tape.state.isJudgedApart = true;
      await use(tape);
      // Only a response that has ended is known to have missed its fault.
      await tape.close({ passed: task.result?.state !== "fail" && task.result?.state !== "skip" });
      if (task.result?.state !== "skip") tape.verify();
    },
  });
}
