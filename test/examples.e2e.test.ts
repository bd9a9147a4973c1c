import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { repository, runShell } from "./support/doc-examples.js";
import { tapeFor } from "./support/http.js";
import { reproduce } from "./sweep/clients.js";

const PROVIDERS = { chat: "avey", responses: "avey", messages: "anthropic", completions: "leiolai" };

// The interpreter itself, since a version manager's wrapper can take longer than the example.
const probe = spawnSync("python3", [
  "-c",
  "import sys; assert sys.version_info >= (3, 9); print(sys.executable)",
]);
const python = probe.status === 0 ? `${probe.stdout}`.trim() : undefined;
if (!python) console.warn("Skipped the Python example: there is no python3 of version 3.9 or later.");

describe.for(Object.entries(PROVIDERS))("%s", ([format, provider]) => {
  const subjectOf = async (style) => {
    const { ask } = await import(`../examples/${style}/${format}.js`);
    return (scope) => ask(scope.baseURL(provider), "What is angina?");
  };

  test("the naive client is wrong, and each finding's line shows it again", async () => {
    const tape = await tapeFor();
    const subject = await subjectOf("naive");
    const report = await tape.sweep(subject);
    expect(report.findings.map(({ fault }) => fault.type)).toEqual(
      expect.arrayContaining(["truncate", "length", "filter"]),
    );
    for (const finding of report.findings) {
      expect(finding.outcome).toBe("wrong");
      expect(await reproduce(tape, finding, subject)).toBe(finding.result);
      expect(finding.result).not.toBe(report.expected);
    }
  });

  test("the careful client passes, at every event too", async () => {
    const tape = await tapeFor();
    const subject = await subjectOf("careful");
    const generated = await tape.sweep(subject);
    const thorough = await tape.reply("Chest pain.").sweep(subject, { positions: "every" });
    for (const report of [generated, thorough])
      expect(report, String(report)).toMatchObject({ ok: true, unjudged: [] });
  });
});

test("sweep.js prints the report, and exits by it", async () => {
  const run = (words) => runShell(`node examples/sweep.js ${words}`, repository);
  const [naive, careful] = await Promise.all([run("naive chat"), run("careful messages")]);
  expect(naive).toMatchObject({ status: 1, stdout: expect.stringContaining('tape.fail({ type: "truncate"') });
  expect(careful).toMatchObject({ status: 0, stdout: expect.stringContaining("No findings") });
});

test("the Vitest suite passes", async () => {
  expect(await runShell("vitest run --root examples/vitest", repository)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("4 passed"),
  });
});

describe.skipIf(!python)("Python", () => {
  const sweep = async (flags, words) => {
    const line = `node dist/cli.cjs sweep --json --concurrency 2 ${flags} -- "$PYTHON" examples/python/client.py ${words}`;
    const { status, stdout } = await runShell(line, repository, { PYTHON: python });
    return { status, ...JSON.parse(stdout) };
  };

  test("the careful client passes", async () => {
    expect(await sweep("", "")).toMatchObject({ status: 0, ok: true, unjudged: [] });
  });

  test("the naive one does not, and each finding's line shows it again", async () => {
    const { status, runs } = await sweep("--only disconnect,length", "--naive");
    const findings = runs.filter(({ isFinding }) => isFinding);
    expect([status, findings.length > 2]).toEqual([1, true]);
    for (const { reproduce: line, summary } of findings) {
      const again = await runShell(line, repository);
      expect(again.status).toBe(0);
      expect(JSON.stringify(again.stdout)).toContain(
        /^gave (?:"?…)?(.*?)(?:(?: in line \d+)?, not .*)?$/.exec(summary)[1],
      );
    }
  });
});
