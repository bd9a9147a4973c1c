// Records Codex and opencode, and replays each from another folder on another day, with no config.
// Usage: npm run build && npx tsx scripts/replay-agents.ts FOLDER [codex|opencode]
// FOLDER is where `npm install @openai/codex opencode-ai` was run. All traffic stays on loopback.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { startTape } from "../src/index.js";

interface Step {
  readonly name: string;
  readonly arguments: Record<string, unknown>;
}

interface Agent {
  /** It finds tokentape by the variables that `tokentape serve --` sets. */
  readonly command: string;
  readonly environment: NodeJS.ProcessEnv;
  /** The only commands that the agent runs. Each round's calls are made side by side. */
  rounds(folder: string): Step[][];
}

const [installed = ".", only] = process.argv.slice(2);
const modules = resolve(installed, "node_modules");
const cli = resolve(import.meta.dirname, "../dist/cli.cjs");
const PROMPT = "Copy notes.txt to copy.txt";
const NOTES = "Buy milk.\n";

const AGENTS: Record<string, Agent> = {
  codex: {
    command: [
      `${modules}/.bin/codex exec --skip-git-repo-check --sandbox danger-full-access -m gpt-5`,
      `-c model_provider=tape -c "model_providers.tape={name='tape',base_url='$OPENAI_BASE_URL',env_key='OPENAI_API_KEY'}"`,
      "-c analytics.enabled=false -c check_for_update_on_startup=false -c features.plugins=false -c features.apps=false",
      `'${PROMPT}'`,
    ].join(" "),
    environment: {},
    rounds: (folder) => [
      [
        { name: "exec_command", arguments: { cmd: `cat ${folder}/notes.txt` } },
        { name: "exec_command", arguments: { cmd: "pwd" } },
      ],
      [{ name: "exec_command", arguments: { cmd: `cp ${folder}/notes.txt ${folder}/copy.txt` } }],
    ],
  },
  opencode: {
    command: `${modules}/opencode-${process.platform}-${process.arch}/bin/opencode run -m tape/gpt-5 '${PROMPT}'`,
    environment: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        autoupdate: false,
        share: "disabled",
        enabled_providers: ["tape"],
        provider: {
          tape: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: "{env:OPENAI_BASE_URL}", apiKey: "{env:OPENAI_API_KEY}" },
            models: { "gpt-5": {} },
          },
        },
      }),
      OPENCODE_DISABLE_MODELS_FETCH: "true",
      OPENCODE_DISABLE_AUTOUPDATE: "true",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "true",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "true",
      OPENCODE_PURE: "true",
      npm_config_offline: "true",
    },
    rounds: (folder) => [
      [
        { name: "read", arguments: { filePath: `${folder}/notes.txt` } },
        { name: "read", arguments: { filePath: folder } },
      ],
      [
        {
          name: "bash",
          arguments: { command: `cp ${folder}/notes.txt ${folder}/copy.txt`, description: "Copy" },
        },
      ],
    ],
  },
};

/** Runs an agent in a new project, with a new home. The server runs in another folder. */
async function run(agent: Agent, project: string, timeZone: string, words: string[]): Promise<void> {
  const home = mkdtempSync(join(scratch, "home-"));
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, "notes.txt"), NOTES);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TZ: timeZone,
    OPENAI_API_KEY: "test",
    DO_NOT_TRACK: "1",
    ...agent.environment,
  };
  const command = ["--", "sh", "-c", `cd "$0" && ${agent.command} </dev/null`, project];
  await promisify(execFile)(process.execPath, [cli, ...words, "--port", "0", ...command], {
    cwd: scratch,
    env,
    timeout: 120_000,
  }).catch((error: Error) => {
    throw new Error(error.message);
  });
  const copy = join(project, "copy.txt");
  if (!existsSync(copy) || readFileSync(copy, "utf8") !== NOTES) throw new Error(`${copy} was not written`);
}

const scratch = mkdtempSync(join(tmpdir(), "tokentape-agents-"));
for (const [name, agent] of Object.entries(AGENTS).filter(([other]) => (only ?? other) === other)) {
  const cassettes = ["--cassettes", join(scratch, name, "cassettes")];
  const recordedIn = join(scratch, name, "alice", "shop");
  const provider = await startTape({ env: {}, quiet: true, speed: "max" });
  const rounds = agent.rounds(recordedIn).map((toolCalls) => ({ toolCalls }));
  provider.script(({ tools }) => tools.length > 0, [...rounds, "Copied."]);
  // These two zones are 26 hours apart, so it is never the same day in both.
  await run(agent, recordedIn, "Etc/GMT+12", [
    "record",
    "openai",
    "--upstream",
    `${provider.url}/openai`,
    ...cassettes,
  ]);
  await provider.close();
  rmSync(recordedIn, { recursive: true });
  await run(agent, join(scratch, name, "ci", "build-7", "checkout"), "Pacific/Kiritimati", [
    "serve",
    "--strict",
    "--speed",
    "max",
    ...cassettes,
  ]);
  console.log(`${name}: recorded, and replayed strictly from another folder on another day`);
}
rmSync(scratch, { recursive: true });
