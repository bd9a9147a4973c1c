import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { figure, median, row, table, verdict } from "../harness/report.js";
import { CLI, inProject } from "../harness/servers.js";
import { cassetteFor, newFolder, PATH, type Workload, writeCassettes } from "../harness/workload.js";

function writeHar(workload: Workload): string {
  const entries = Array.from({ length: workload.count }, (_, index) => {
    const { request, takes } = cassetteFor(workload, index);
    const postData = { mimeType: "application/json", text: JSON.stringify(request.body) };
    const content = {
      mimeType: "text/event-stream",
      text: takes[0]?.frames.map(([, text]) => text).join(""),
    };
    return {
      request: { method: "POST", url: `https://api.openai.com${PATH}`, headers: [], postData },
      response: { status: 200, headers: [], content },
    };
  });
  const path = join(newFolder(), "made-up.har");
  writeFileSync(path, JSON.stringify({ log: { version: "1.2", entries } }));
  return path;
}

/** The median of three runs, each of which must exit with 0. */
function secondsFor(words: () => string[]): number {
  const times = [1, 2, 3].map(() => {
    const startedAt = performance.now();
    execFileSync(process.execPath, [CLI, ...words()], { stdio: "ignore", cwd: inProject("examples") });
    return (performance.now() - startedAt) / 1000;
  });
  return median(times);
}

export async function commands(): Promise<void> {
  table("Commands, on cassettes of 20 events", "Command", "1,000", "10,000", "Ratio", "Target");
  const inputs = [1000, 10_000].map((count) => {
    const workload = { count, events: 20 };
    return { cassettes: writeCassettes(workload), har: writeHar(workload) };
  });
  for (const name of ["ls", "check", "import"]) {
    const [small, large] = inputs.map(({ cassettes, har }) =>
      secondsFor(() =>
        name === "import" ? [name, har, "--cassettes", newFolder()] : [name, "--cassettes", cassettes],
      ),
    ) as [number, number];
    row(
      `\`${name}\``,
      `${figure(small)} s`,
      `${figure(large)} s`,
      figure(large / small),
      verdict("in proportion", large / small < 12),
    );
  }
}
