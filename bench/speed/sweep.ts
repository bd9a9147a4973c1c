import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { figure, inMegabytes, inMs, row, table } from "../harness/report.js";
import { BASELINE, CLI, inProject } from "../harness/servers.js";
import { newFolder } from "../harness/workload.js";

export async function sweep(): Promise<void> {
  table(
    "A sweep of a 20-turn agent, with its SDK in the same process",
    "Build",
    "Runs",
    "Time",
    "Peak memory",
  );
  for (const cli of BASELINE ? [CLI, BASELINE] : [CLI]) {
    const library = pathToFileURL(join(dirname(cli), "index.js")).href;
    const words = [inProject("bench/harness/swept-agent.mjs"), library];
    const output = execFileSync(process.execPath, words, { cwd: newFolder(), stdio: "pipe" });
    const { runs, ms, peakRss } = JSON.parse(output.toString());
    row(cli === CLI ? "tokentape" : "baseline", figure(runs), inMs(ms), inMegabytes(peakRss));
  }
}
