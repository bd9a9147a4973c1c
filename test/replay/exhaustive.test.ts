import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFile } from "../support/folders.js";
import { ask, post, tapeFor } from "../support/http.js";

const send = async (scope, ...prompts) => {
  for (const prompt of prompts)
    await (await post(`${scope.baseURL("openai")}/chat/completions`, ask(prompt))).text();
};

async function recorded(folder) {
  const provider = (await tapeFor()).script(["Fine", "One", "Two"]);
  const cassettes = scratchFolder();
  const recorder = await tapeFor({
    cassettes,
    record: "openai",
    upstream: `${provider.url}/openai`,
    env: {},
    exhaustive: true,
  });
  const scope = recorder.scope({ folder });
  await send(scope, "Moderate", "Count", "Count");
  await scope.close({ passed: true });
  scope.verify();
  await recorder.close();
  return cassettes;
}

test.for([
  ["own", ["Count", "Moderate", "Count"], undefined],
  ["own", ["Count", "Count"], /moderate.* was never played/],
  ["own", [], /never played.*never played/s],
  ["own", ["Moderate", "Count"], /played once, and recorded 2 times/],
  ["own", ["Count", "Count", ...Array(50).fill("Moderate")], /played 50 times, and recorded once/],
  ["renamed", ["Moderate"], /another test's/],
])("in the folder %s, %j", async ([folder, prompts, problem]) => {
  const tape = await tapeFor({ cassettes: await recorded("own") });
  for (const exhaustive of [false, true]) {
    const scope = tape.scope({ folder, exhaustive });
    await send(scope, ...prompts);
    await scope.close({ passed: true });
    if (exhaustive && problem) expect(() => scope.verify()).toThrow(problem);
    else scope.verify();
  }
});

test("a retry, a reset, a scope below and a sweep all belong to the one test", async () => {
  const tape = await tapeFor({ cassettes: await recorded("own"), exhaustive: true });
  const scope = tape.scope({ folder: "own" }).fail("reset");
  await expect(send(scope, "Moderate")).rejects.toThrow();
  await send(scope, "Moderate");
  scope.reset();
  const report = await scope.sweep((run) => send(run, "Count", "Count").then(() => "done"), {
    faults: ["reset"],
  });
  expect([report.runs.length > 0, report.unjudged]).toEqual([true, []]);
  scope.verify();
});

test("a test that failed is not told of its unplayed takes", async () => {
  const scope = (await tapeFor({ cassettes: await recorded("own"), exhaustive: true })).scope({
    folder: "own",
  });
  await scope.close({ passed: false });
  expect(() => scope.verify()).not.toThrow();
});

test("a command fails for the takes that it left, and its output is only its own", async () => {
  const cwd = scratchFolder();
  writeFile(cwd, "tokentape.config.json", { cassettes: await recorded(""), exhaustive: true });
  const { status, stdout, stderr } = await runCli(["serve", "--port=0", "--", "node", "-p", "1"], { cwd });
  expect([status, stdout, stderr]).toEqual([1, "1\n", expect.stringContaining("never played")]);
});
