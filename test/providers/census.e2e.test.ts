import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { corpusFolder, hasCorpus } from "../support/corpus.js";
import { tapeFor } from "../support/http.js";

test.skipIf(!hasCorpus)(
  "97% of real requests are answered, with their usual fields, and none is refused",
  async () => {
    const tape = await tapeFor();
    const words = [join(corpusFolder, "../tools/census.mjs"), join(corpusFolder, "wide.jsonl.gz")];
    const { stdout } = await promisify(execFile)(process.execPath, words, {
      env: { TOKENTAPE_URL: tape.url },
    });
    const [, share, rest] = /answered ([\d.]+)% of \d+; (.*)/.exec(stdout);
    expect(rest, stdout).toBe("refused 0; usual fields missing 0");
    expect(Number(share)).toBeGreaterThanOrEqual(97);
  },
);
