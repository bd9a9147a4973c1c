import { type TestAPI, test } from "vitest";
import * as z from "zod";
import { validate } from "../core/validate.js";
import { settle } from "../scopes/verdict.js";
import { loadConfigFile } from "../server/config-file.js";
import { openTape, type Tape, type TapeOptions } from "./tape.js";
import type { TapeScope } from "./tape-scope.js";
import { folderOf } from "./test-folder.js";

export interface TapeFixtures {
  /** This test's own scope. */
  tape: TapeScope;
  /** The server that the tests of one file share. */
  tapeServer: Tape;
}

const RECORD_HINT = "To record it, run the test with TOKENTAPE_RECORD={provider}";

/** What the environment says about recording. Tests that have no cassettes have nothing to record. */
async function recordingOptions(options: TapeOptions): Promise<TapeOptions> {
  const { TOKENTAPE_RECORD = "", TOKENTAPE_UPSTREAM, TOKENTAPE_OVERWRITE } = options.env ?? process.env;
  const record = TOKENTAPE_RECORD.split(/[,\s]+/).filter(Boolean);
  if (record.length === 0 && !options.record?.length) return {};
  if (!(options.cassettes ?? (await loadConfigFile(options.config)).cassettes)) return {};
  return {
    ...(record.length > 0 && { record }),
    ...(TOKENTAPE_UPSTREAM && { upstream: TOKENTAPE_UPSTREAM }),
    ...(TOKENTAPE_OVERWRITE && {
      overwrite: validate(z.stringbool(), TOKENTAPE_OVERWRITE, "TOKENTAPE_OVERWRITE"),
    }),
  };
}

/** Vitest's `test`, with a `tape` fixture. A miss, or a fault that never struck, fails the test. */
export function tapeTest(options: TapeOptions = {}): TestAPI<TapeFixtures> {
  return test.extend<TapeFixtures>({
    tapeServer: [
      // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
      async ({}, use): Promise<void> => {
        const server = await openTape({ ...options, ...(await recordingOptions(options)) });
        await use(server);
        await server.close();
      },
      { scope: "file" },
    ],
    tape: async ({ tapeServer, task }, use): Promise<void> => {
      const tape = tapeServer.scope({ folder: folderOf(task), recordHint: RECORD_HINT });
      tape.state.isJudgedApart = true;
      await use(tape);
      await settle(tape.state);
      // Only a response that has ended is known to have missed its fault.
      await tape.close();
      if (task.result?.state !== "skip") tape.verify();
    },
  });
}
