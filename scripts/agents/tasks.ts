import type { RuleReply } from "../../src/index.js";
import {
  aider,
  claudeAgentSdk,
  claudeCode,
  codex,
  geminiCli,
  opencode,
  type Program,
  qwenCode,
} from "./programs.js";

/** An agent, and the model's side of one task for it: to copy a file. */
export interface Task {
  program(): Program;
  readonly provider: string;
  /** What the model says, before its last answer. The calls of one step are made side by side. */
  steps(folder: string): RuleReply[];
  /** What it says after the words of that answer. */
  readonly ending?: string;
}

export const TASK = "Copy notes.txt to copy.txt";
export const NOTES = "Buy milk.\n";

const copyIn = (folder: string): string => `cp ${folder}/notes.txt ${folder}/copy.txt`;
const calls = (...all: [name: string, input: Record<string, unknown>][]): RuleReply => ({
  toolCalls: all.map(([name, input]) => ({ name, arguments: input })),
});

const claudeSteps: Task["steps"] = (folder) => [
  calls(["Read", { file_path: `${folder}/notes.txt` }], ["Bash", { command: "pwd" }]),
  calls(["Bash", { command: copyIn(folder), description: "Copy" }]),
];

const geminiSteps: Task["steps"] = (folder) => [
  calls(["read_file", { file_path: `${folder}/notes.txt` }], ["glob", { pattern: "*.txt" }]),
  calls(["run_shell_command", { command: copyIn(folder), is_background: false }]),
];

export const TASKS: Record<string, Task> = {
  codex: {
    program: codex,
    provider: "openai",
    steps: (folder) => [
      calls(["exec_command", { cmd: `cat ${folder}/notes.txt` }], ["exec_command", { cmd: "pwd" }]),
      calls(["exec_command", { cmd: copyIn(folder) }]),
    ],
  },
  opencode: {
    program: opencode,
    provider: "openai",
    steps: (folder) => [
      calls(["read", { filePath: `${folder}/notes.txt` }], ["glob", { pattern: "*.txt", path: folder }]),
      calls(["bash", { command: copyIn(folder), description: "Copy" }]),
    ],
  },
  "claude-code": { program: claudeCode, provider: "anthropic", steps: claudeSteps },
  "claude-agent-sdk": {
    program: claudeAgentSdk,
    provider: "anthropic",
    steps: (folder) => [
      calls([
        "Agent",
        {
          description: "Copy",
          prompt: `Copy the notes in ${folder}.`,
          subagent_type: "general-purpose",
          run_in_background: false,
        },
      ]),
      ...claudeSteps(folder),
      "I made the copy.",
    ],
  },
  "gemini-cli": { program: geminiCli, provider: "gemini", steps: geminiSteps },
  "qwen-code": { program: qwenCode, provider: "openai", steps: geminiSteps },
  aider: {
    program: aider,
    provider: "openai",
    steps: () => [],
    ending: `\n\ncopy.txt\n\`\`\`\n<<<<<<< SEARCH\n=======\n${NOTES}>>>>>>> REPLACE\n\`\`\`\n`,
  },
};
