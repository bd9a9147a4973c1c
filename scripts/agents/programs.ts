import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { npmModules, scratch } from "./install.js";

/** A coding agent, with telemetry, update checks and model lists off. */
export interface Program {
  /** For `sh`. It takes its provider from `OPENAI_BASE_URL`, and its task from `TASK`. */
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
