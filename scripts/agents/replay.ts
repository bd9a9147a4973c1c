// Records Codex and opencode, and replays each strictly from another folder on another day, with no config.
// Usage: npm run agents:replay [-- codex|opencode]
// The provider is a second tokentape on loopback, so the agents run only the commands that are written here.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { startTape } from "../../src/index.js";
import { scratch } from "./install.js";
import { codex, environmentFor, opencode, type Program } from "./programs.js";

interface Agent {
  program(): Program;
  /** Today, as its prompt spells it. */
  day(timeZone: string): string;
  /** Each round's calls are made side by side. */
  rounds(folder: string): { name: string; arguments: Record<string, unknown> }[][];
}

const CLI = resolve(import.meta.dirname, "../../dist/cli.cjs");
const NOTES = "Buy milk.\n";
const ANSWER = "The notes are copied.";
/** These two zones are 26 hours apart, so it is never the same day in both. */
const ZONES = { recording: "Etc/GMT+12", replay: "Pacific/Kiritimati" };

const copyIn = (folder: string): string => `cp ${folder}/notes.txt ${folder}/copy.txt`;
const dayIn = (timeZone: string): string => new Date().toLocaleDateString("en-CA", { timeZone });

const AGENTS: Record<string, Agent> = {
  codex: {
    program: codex,
    day: dayIn,
    rounds: (folder) => [
      [
        { name: "exec_command", arguments: { cmd: `cat ${folder}/notes.txt` } },
        { name: "exec_command", arguments: { cmd: "pwd" } },
      ],
      [{ name: "exec_command", arguments: { cmd: copyIn(folder) } }],
    ],
  },
  opencode: {
    program: opencode,
    day: (timeZone) => new Date(`${dayIn(timeZone)}T12:00`).toDateString(),
    rounds: (folder) => [
      [
        { name: "read", arguments: { filePath: `${folder}/notes.txt` } },
        { name: "read", arguments: { filePath: folder } },
      ],
      [{ name: "bash", arguments: { command: copyIn(folder), description: "Copy" } }],
    ],
  },
};

/** Runs an agent in a new project under a tokentape command, which itself runs in another folder. */
async function run(program: Program, project: string, timeZone: string, words: string[]): Promise<void> {
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, "notes.txt"), NOTES);
  const env = { ...environmentFor(program, "Copy notes.txt to copy.txt"), TZ: timeZone };
  const command = [...words, "--port", "0", "--", "sh", "-c", `cd "$0" && ${program.command}`, project];
  const options = { cwd: scratch, env, timeout: 120_000 };
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...command], options);
  assert.ok(stdout.includes(ANSWER), `the agent did not print the answer, but:\n${stdout}`);
  assert.equal(readFileSync(join(project, "copy.txt"), "utf8"), NOTES);
}

async function recordAndReplay(name: string, agent: Agent): Promise<void> {
  const program = agent.program();
  const cassettes = join(scratch, name, "cassettes");
  const recordedIn = join(scratch, name, "laptop", "shop");
  const replayedIn = join(scratch, name, "ci", "build-7", "checkout");

  const provider = await startTape({ env: {} });
  const rounds = agent.rounds(recordedIn).map((toolCalls) => ({ toolCalls }));
  // opencode also asks for a title, with no tools.
  provider.script(({ tools }) => tools.length > 0, [...rounds, ANSWER]).reply("Notes");
  const record = ["record", "openai", "--upstream", `${provider.url}/openai`, "--cassettes", cassettes];
  await run(program, recordedIn, ZONES.recording, record).finally(() => provider.close());
  provider.verify();
  const sent = JSON.stringify(provider.requests.map(({ request }) => request.body));
  assert.ok(sent.includes(agent.day(ZONES.recording)), "the agent did not send the day of its time zone");
  const files = readdirSync(cassettes, { recursive: true, encoding: "utf8" });
  const count = files.filter((file) => file.endsWith(".json")).length;
  console.log(`${name}: recorded ${count} cassettes in ${recordedIn} on ${dayIn(ZONES.recording)}`);

  rmSync(recordedIn, { recursive: true });
  const serve = ["serve", "--strict", "--speed", "max", "--cassettes", cassettes];
  await run(program, replayedIn, ZONES.replay, serve);
  assert.ok(!existsSync(recordedIn), "the replay wrote to the folder of the recording");
  console.log(
    `${name}: replayed in ${replayedIn} on ${dayIn(ZONES.replay)}, with a new home and no provider`,
  );
  console.log(`${name}: no request missed, the answer was the same, and the copy was made in the new folder`);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(AGENTS);
for (const name of names)
  await recordAndReplay(name, AGENTS[name] ?? assert.fail(`no agent is named ${name}`));
