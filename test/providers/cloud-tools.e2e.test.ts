import { describe, expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { create, TARGETS } from "../support/contract.js";
import { scratchFolder } from "../support/folders.js";
import { tapeFor } from "../support/http.js";

const FIRST_OF_EACH = ["gemini", "vertex", "azure"].map((name) =>
  TARGETS.find(({ provider }) => provider === name),
);

describe.each(FIRST_OF_EACH)("$provider", (target) => {
  const { provider } = target;
  const ask = (tape) => create(tape, { ...target, stream: true }, { prompt: "Hi" });

  test("the sweep finds that its SDK takes a truncated stream for a whole one", async () => {
    const tape = (await tapeFor()).reply({ chunks: ["One", " two", " three"] });
    const report = await tape.sweep(async (scope) => (await ask(scope)).text, {
      faults: ["truncate", "error"],
    });
    const outcomes = (type) =>
      new Set(report.runs.filter(({ fault }) => fault.type === type).map(({ outcome }) => outcome));
    expect(outcomes("truncate")).toContain("wrong");
    expect(outcomes("error")).toEqual(new Set(["raised"]));
  });

  test("a recording passes check, and has not drifted from its own upstream", async () => {
    const cassettes = scratchFolder();
    const upstream = `${(await tapeFor()).url}/${provider}`;
    const recorder = await tapeFor({ cassettes, record: provider, upstream });
    await ask(recorder);
    await recorder.close();
    expect(await runCli(["check", "--cassettes", cassettes])).toMatchObject({ status: 0 });
    const env = { [`${provider.toUpperCase()}_API_KEY`]: "made-up" };
    const drift = await runCli(
      ["drift", provider, "--upstream", upstream, "--cassettes", cassettes, "--yes"],
      { env },
    );
    expect(drift).toMatchObject({ status: 0, stdout: expect.stringMatching(/\b1 (?:unchanged|same)/) });
  }, 30_000);
});
