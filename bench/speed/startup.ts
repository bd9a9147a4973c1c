import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { figure, median, row, table, verdict } from "../harness/report.js";
import {
  aimock,
  type Contender,
  floor,
  inProject,
  talkback,
  tokentape,
  withServer,
} from "../harness/servers.js";
import { requestBytes, sendOnce, textOf } from "../harness/wire.js";
import {
  markOf,
  requestOf,
  type Workload,
  writeAimockFixtures,
  writeCassettes,
  writeTalkbackTapes,
} from "../harness/workload.js";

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

/** Runs `code` in a new process, and gives the time that it took there. */
function timeInProcess(type: "module" | "commonjs", code: string): number {
  const timed = `const t = performance.now(); ${code}; console.log(performance.now() - t); process.exit()`;
  return Number(
    execFileSync(process.execPath, [`--input-type=${type}`, "-e", timed], { cwd: inProject("") }),
  );
}

async function compare(
  name: string,
  trials: (() => number | Promise<number>)[],
  hasTarget = true,
): Promise<void> {
  const times = trials.map((): number[] => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, trial] of trials.entries()) times[index]?.push(await trial());
  }
  const medians = times.map(median);
  const share = (medians[0] as number) / (medians[1] as number);
  const cells = [0, 1, 2, 3].map((index) => medians[index] && `${figure(medians[index])} ms`) as string[];
  row(name, ...cells, figure(share), hasTarget ? verdict("half", share <= 0.5) : "none");
}

export async function startup(): Promise<void> {
  table("Starting", "Work", "tokentape", "aimock", "talkback", "node:http", "Share of aimock's", "Target");
  for (const count of [10, 10_000]) {
    const workload = { count, events: 0 };
    const cassettes = writeCassettes(workload);
    const contenders = [
      tokentape(cassettes),
      aimock(writeAimockFixtures(workload)),
      talkback(writeTalkbackTapes(workload)),
      floor(cassettes),
    ];
    const trials = contenders.map((contender) => () => firstAnswer(contender, workload));
    await compare(`Spawn to first answer, ${figure(count)} cassettes`, trials);
  }
  const packages = ["tokentape", "@copilotkit/aimock", "talkback"];
  await compare(
    "`import` the library",
    packages.map((name) => () => timeInProcess("module", `await import("${name}")`)),
  );
  await compare(
    "`require` the library",
    packages.map((name) => () => timeInProcess("commonjs", `require("${name}")`)),
  );
  const ours = `const { startTape } = await import("tokentape"); await (await startTape()).reply("a", "b").close()`;
  const theirs = `const { LLMock } = await import("@copilotkit/aimock"); const mock = new LLMock({ port: 0 });
    mock.onMessage("a", { content: "b" }); await mock.start(); await mock.stop()`;
  await compare(
    "Import, start, add a rule and close",
    [ours, theirs].map((code) => () => timeInProcess("module", code)),
    false,
  );
}
