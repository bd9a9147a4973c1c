import { flatten, latenesses } from "../harness/paced.js";
import { aimockWith } from "../harness/peers.js";
import { inMs, median, percentile, row, table } from "../harness/report.js";
import { baseline, tokentape, withServer } from "../harness/servers.js";
import { stubsIn, writeCassettes } from "../harness/workload.js";

const PACED = { count: 1, events: 200, gapMs: 20 };

export async function paced(): Promise<void> {
  table(
    "1,000 streams of 200 events, 20 ms apart: lateness",
    "Server",
    "Median",
    "p99",
    "Drift, first to last event",
  );
  const ours = tokentape(writeCassettes(PACED), { speed: 1 });
  for (const contender of [
    ours,
    baseline(PACED, { speed: 1 }),
    aimockWith(stubsIn(PACED), { latency: PACED.gapMs }),
  ]) {
    if (!contender) continue;
    const runs = await withServer(contender, async (server) => {
      const results: [middle: number, p99: number, drift: number][] = [];
      for (let run = 0; run < (contender.name === "aimock" ? 1 : 3); run++) {
        const streams = await latenesses(server, PACED, 1000);
        const all = flatten(streams);
        const drift = median(streams.map((late) => (late.at(-1) as number) - (late[0] as number)));
        results.push([median(all), percentile(all, 0.99), drift]);
      }
      return results.sort((one, other) => one[1] - other[1]);
    });
    row(contender.name, ...(runs[Math.floor(runs.length / 2)] ?? []).map(inMs));
  }
}
