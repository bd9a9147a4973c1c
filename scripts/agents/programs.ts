import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { npmModules, pythonWith, scratch } from "./install.js";

/** A coding agent, with telemetry, update checks and model lists off. */
export interface Program {
  /** For `sh`. It takes its provider from the variables that tokentape sets, and its task from `TASK`. */
  readonly command: string;
  readonly environment: NodeJS.ProcessEnv;
}

export function codex(): Program {
  const command = [
    `'${npmModules("@openai/codex")}/.bin/codex' exec --skip-git-repo-check --sandbox danger-full-access -m gpt-5`,
    `-c model_provider=tape -c "model_providers.tape={name='tape',base_url='$OPENAI_BASE_URL',env_key='OPENAI_API_KEY'}"`,
    "-c analytics.enabled=false -c check_for_update_on_startup=false -c features.plugins=false -c features.apps=false",
    '"$TASK" </dev/null',
  ];
  return { command: command.join(" "), environment: {} };
}

export function opencode(): Program {
  const tape = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: "{env:OPENAI_BASE_URL}", apiKey: "{env:OPENAI_API_KEY}" },
    models: { "gpt-4.1": {} },
  };
  const config = { autoupdate: false, share: "disabled", enabled_providers: ["tape"], provider: { tape } };
  const binary = `${npmModules("opencode-ai")}/opencode-${process.platform}-${process.arch}/bin/opencode`;
  return {
    command: `'${binary}' run -m tape/gpt-4.1 "$TASK" </dev/null`,
    environment: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_MODELS_FETCH: "true",
      OPENCODE_DISABLE_AUTOUPDATE: "true",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "true",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "true",
      OPENCODE_PURE: "true",
      npm_config_offline: "true",
    },
  };
}

const CLAUDE_ENVIRONMENT = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_TELEMETRY: "1",
  ANTHROPIC_API_KEY: "test",
};

export function claudeCode(): Program {
  const name = "@anthropic-ai/claude-code";
  const binary = `${npmModules(name)}/${name}-${process.platform}-${process.arch}/claude`;
  return {
    command: `'${binary}' -p "$TASK" --model claude-sonnet-4-5 --allowedTools Read Bash </dev/null`,
    environment: CLAUDE_ENVIRONMENT,
  };
}

export function claudeAgentSdk(): Program {
  const name = "@anthropic-ai/claude-agent-sdk";
  const script = `
    const { query } = await import(process.env.SDK);
    const options = { model: "claude-sonnet-4-5", allowedTools: ["Read", "Bash", "Agent"] };
    for await (const { type, result } of query({ prompt: process.env.TASK, options }))
      if (type === "result") console.log(result);`;
  return {
    command: `node --input-type=module -e '${script}' </dev/null`,
    environment: { ...CLAUDE_ENVIRONMENT, SDK: `${npmModules(name)}/${name}/sdk.mjs` },
  };
}

/** Writes a settings file into the new home, before the command. */
function withSettings(folder: string, settings: object): string {
  return `mkdir "$HOME/${folder}" && echo '${JSON.stringify(settings)}' > "$HOME/${folder}/settings.json" &&`;
}

const QUIET = { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } };

export function geminiCli(): Program {
  const settings = withSettings(".gemini", {
    ...QUIET,
    security: { auth: { selectedType: "gemini-api-key" } },
  });
  return {
    command: `${settings} '${npmModules("@google/gemini-cli")}/.bin/gemini' --yolo -m gemini-2.5-pro -p "$TASK" </dev/null`,
    environment: { GEMINI_API_KEY: "test", GEMINI_CLI_TRUST_WORKSPACE: "true" },
  };
}

export function qwenCode(): Program {
  const program = `${npmModules("@qwen-code/qwen-code")}/.bin/qwen`;
  return {
    command: `${withSettings(".qwen", QUIET)} '${program}' --yolo --auth-type openai -m gpt-4.1 "$TASK" </dev/null`,
    environment: {},
  };
}

export function aider(): Program {
  const command = [
    `'${pythonWith("aider-chat")}' -m aider --model gpt-4.1 --yes-always --no-pretty`,
    "--no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings",
    '--message "$TASK" notes.txt </dev/null',
  ];
  // It would fetch a price list, unless it has a recent one.
  const prices = `mkdir -p "$HOME/.aider/caches" && echo '{"none":{}}' > "$HOME/.aider/caches/model_prices_and_context_window.json" &&`;
  return { command: [prices, ...command].join(" "), environment: { LITELLM_LOCAL_MODEL_COST_MAP: "True" } };
}

/** A new home, a made-up key, and none of the caller's own variables but `PATH`. */
export function environmentFor({ environment }: Program, task: string): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: mkdtempSync(join(scratch, "home-")),
    OPENAI_API_KEY: "test",
    DO_NOT_TRACK: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    TASK: task,
    ...environment,
  };
}
