// Records coding agents, and replays each strictly with another folder, home, day, shell and commit, and no config.
// That commit adds the cassettes to the project.
// Usage: npm run agents:replay [-- NAME...]
// The provider is a second tokentape on loopback, so the agents run only the commands that are written in tasks.ts.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { startTape } from "../../src/index.js";
import { scratch } from "./install.js";
import { environmentFor, type Program } from "./programs.js";
import { NOTES, TASK, TASKS, type Task } from "./tasks.js";

interface Machine {
  readonly folder: string;
  readonly timeZone: string;
  readonly shell: string;
  readonly user: string;
  readonly branch: string;
  readonly commits: readonly string[];
}

const CLI = resolve(import.meta.dirname, "../../dist/cli.cjs");
const ANSWER = "The notes are copied.";
// The two zones are 26 hours apart, so it is never the same day in both.
const LAPTOP: Machine = {
  folder: "laptop/shop",
  timeZone: "Etc/GMT+12",
  shell: "/bin/bash",
  user: "dev",
  branch: "notes",
  commits: ["Add the notes"],
};
const CI: Machine = {
  folder: "ci/build-7/work/checkout",
  timeZone: "Pacific/Kiritimati",
  shell: "/bin/sh",
  user: "ci",
  branch: "main",
  commits: ["Add the notes", "Add the cassettes"],
};

function makeProject(project: string, { user, branch, commits }: Machine, cassettes: string): void {
  const git = (...words: string[]): unknown => execFileSync("git", words, { cwd: project });
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, "notes.txt"), NOTES);
  if (existsSync(cassettes)) cpSync(cassettes, join(project, "cassettes"), { recursive: true });
  git("init", "--quiet", "--initial-branch", branch);
  git("config", "user.name", user);
  git("config", "user.email", `${user}@example.test`);
  git("add", ".");
  for (const subject of commits) git("commit", "--quiet", "--allow-empty", "--message", subject);
}

/** Runs an agent in a new project under a tokentape command, which itself runs in another folder. */
async function run(
  program: Program,
  project: string,
  machine: Machine,
  cassettes: string,
  words: string[],
): Promise<void> {
  makeProject(project, machine, cassettes);
  const env = { ...environmentFor(program, TASK), TZ: machine.timeZone, SHELL: machine.shell };
  const command = [
    ...words,
    "--cassettes",
    cassettes,
    "--port",
    "0",
    "--",
    "sh",
    "-c",
    `cd "$0" && ${program.command}`,
    project,
  ];
  const options = { cwd: scratch, env, timeout: 240_000 };
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...command], options);
  assert.ok(stdout.includes(ANSWER), `the agent did not print the answer, but:\n${stdout}`);
  assert.equal(readFileSync(join(project, "copy.txt"), "utf8"), NOTES);
}

async function recordAndReplay(name: string, task: Task): Promise<void> {
  const program = task.program();
  const cassettes = join(scratch, name, "cassettes");
  const recordedIn = join(scratch, name, LAPTOP.folder);
  const replayedIn = join(scratch, name, CI.folder);

  const provider = await startTape({ env: {} });
  const steps = task.steps(recordedIn);
  // Agents also ask for a title or a commit message, with no tools.
  provider
    .script(({ tools }) => tools.length > 0 || steps.length === 0, [...steps, ANSWER + (task.ending ?? "")])
    .reply("Notes");
  const upstream = `${provider.url}/${task.provider}`;
  await run(program, recordedIn, LAPTOP, cassettes, [
    "record",
    task.provider,
    "--upstream",
    upstream,
  ]).finally(() => provider.close());
  provider.verify();
  console.log(`${name}: recorded ${provider.requests.length} requests in ${recordedIn}`);

  rmSync(recordedIn, { recursive: true });
  await run(program, replayedIn, CI, cassettes, ["serve", "--strict", "--speed", "max"]);
  assert.ok(!existsSync(recordedIn), "the replay wrote to the folder of the recording");
  console.log(`${name}: replayed in ${replayedIn}. No request missed, and the copy was made there`);
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TASKS)) {
  await recordAndReplay(name, TASKS[name] ?? assert.fail(`no agent is named ${name}`)).catch((error) => {
    console.error(`${name}: failed: ${error.message}`);
    process.exitCode = 1;
  });
}
