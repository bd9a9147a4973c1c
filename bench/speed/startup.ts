import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { aimockWith, floorWith, talkbackWith } from "../harness/peers.js";
import { figure, inMs, median, row, table } from "../harness/report.js";
import { BASELINE, baseline, type Contender, inProject, tokentape, withServer } from "../harness/servers.js";
import { requestBytes, sendOnce, textOf } from "../harness/wire.js";
import { markOf, requestOf, stubsIn, type Workload, writeCassettes } from "../harness/workload.js";

const RUNS = 11;

function firstAnswer(contender: Contender, workload: Workload): Promise<number> {
  const request = requestBytes(contender.prefix, requestOf(workload, 7));
  return withServer(
    contender,
    async ({ port, spawnedAt }) => {
      assert(textOf(await sendOnce(port, request)).includes(markOf(7)));
      return performance.now() - spawnedAt;
    },
    [],
  );
}

/** Runs a module in a new process, and gives the time that it took there. */
function timeInProcess(code: string): number {
  const timed = `const t = performance.now(); ${code}; console.log(performance.now() - t); process.exit()`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", timed], { cwd: inProject("") }));
}

async function compare<Trial>(
  name: string,
  trials: readonly (Trial | undefined)[],
  timeOf: (trial: Trial) => number | Promise<number>,
): Promise<void> {
  const times = trials.map((): number[] => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, trial] of trials.entries()) if (trial) times[index]?.push(await timeOf(trial));
  }
  row(name, ...times.map((own) => (own.length > 0 ? inMs(median(own)) : "")));
}

export async function startup(): Promise<void> {
  table("Starting", "Work", "tokentape", "baseline", "aimock", "talkback", "node:http");
  for (const count of [10, 10_000]) {
    const workload = { count, events: 0 };
    const stubs = stubsIn(workload);
    const ours = tokentape(writeCassettes(workload));
    // These two read every file first, which takes seconds.
    const eager = count === 10 ? [talkbackWith(stubs), floorWith(stubs, "prepared")] : [undefined, undefined];
    await compare(
      `Spawn to first answer, ${figure(count)} cassettes`,
      [ours, baseline(workload), aimockWith(stubs), ...eager],
      (contender) => firstAnswer(contender, workload),
    );
  }
  const ours = (library: string): string =>
    `const { startTape } = await import("${library}"); await (await startTape()).reply("a", "b").close()`;
  const theirs = `const { LLMock } = await import("@copilotkit/aimock"); const mock = new LLMock({ port: 0 });
    mock.onMessage("a", { content: "b" }); await mock.start(); await mock.stop()`;
  const before = BASELINE && ours(pathToFileURL(join(dirname(BASELINE), "index.js")).href);
  await compare(
    "Import the library, start, add a rule and close",
    [ours("tokentape"), before, theirs, undefined, undefined],
    timeInProcess,
  );
}
