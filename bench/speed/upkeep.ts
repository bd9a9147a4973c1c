import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Suite, stubsOf } from "../harness/agent.js";
import { figure, inMs, median, row, table, verdict } from "../harness/report.js";
import { CLI, inProject } from "../harness/servers.js";
import { recordSuite } from "../harness/suite-run.js";
import { newFolder } from "../harness/workload.js";

const RUNS = 3;
const GIT = ["-c", "user.name=bench", "-c", "user.email=bench@example.test"];

function timed(folder: string, ...words: string[]): { ms: number; output: string } {
  const startedAt = performance.now();
  const output = execFileSync(process.execPath, [CLI, ...words], {
    cwd: folder,
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  });
  return { ms: performance.now() - startedAt, output: output.toString() };
}

/** Replays a suite, changes its system prompt, updates the cassettes, and shows what changed. */
function roundOn(cassettes: string, bodies: readonly string[]): number[] {
  const project = newFolder();
  const git = (...words: string[]): unknown => execFileSync("git", [...GIT, ...words], { cwd: project });
  cpSync(cassettes, join(project, "cassettes"), { recursive: true });
  writeFileSync(
    join(project, "tokentape.config.json"),
    JSON.stringify({ speed: "max", quiet: true, strict: true }),
  );
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Record");
  const requests = join(newFolder(), "requests.jsonl");
  const tests = ["--", process.execPath, inProject("bench/harness/send-each.mjs"), requests];
  writeFileSync(requests, bodies.join("\n"));
  const replay = timed(project, "serve", "--port", "0", ...tests);
  const changed = bodies.map((body) => body.replace('"content":"', '"content":"Be brief. '));
  writeFileSync(requests, changed.join("\n"));
  const update = timed(project, "update", ...tests);
  const diff = timed(project, "diff");
  assert(diff.output.includes("Be brief"), diff.output.slice(0, 500));
  return [replay.ms, update.ms, diff.ms];
}

export async function upkeep(): Promise<void> {
  table(
    "A change of the system prompt: time of the whole command",
    "Conversations of 3 turns",
    "Replay",
    "`update`",
    "`diff`",
    "`update` in replays",
  );
  for (const conversations of [10, 1000]) {
    const suite: Suite = { conversations, turns: 3, events: 154, resultBytes: 1500 };
    const cassettes = await recordSuite(suite, {});
    const bodies = Array.from(stubsOf(suite, {}), ({ body }) => JSON.stringify(body));
    const rounds = Array.from({ length: conversations > 10 ? 1 : RUNS }, () => roundOn(cassettes, bodies));
    const times = [0, 1, 2].map((index) => median(rounds.map((round) => round[index] as number)));
    const ratio = (times[1] as number) / (times[0] as number);
    row(figure(conversations), ...times.map(inMs), `${figure(ratio)} (${verdict("2", ratio <= 2)})`);
  }
}
