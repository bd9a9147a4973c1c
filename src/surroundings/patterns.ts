// What a request may say of its surroundings. Each pattern is anchored in the words around its value, so that
// nothing that a user wrote is taken for one. What a pattern matches may differ; what it only looks at may not.
import { lazy } from "../support/lazy.js";
import { DAY } from "./days.js";

const r = String.raw;

const CALLS_IT_TODAY = [
  "today(?:['’]s date)?(?: is)?",
  "(?:the )?date today(?: is)?",
  "current[ _]?(?:date|day)(?: is)?",
  "heute ist(?: der)?",
  "aujourd['’]hui,? (?:c['’]est|nous sommes)(?: le)?",
  "hoy es",
].join("|");
const CALLS_IT_TODAY_UNSPACED = ["今天是", "今日は"].join("|");

/** A date that the text itself calls today's. "Today, 2027-01-04" or "due today: …" may be a record's own date. */
export const todayPattern = lazy(
  () =>
    new RegExp(
      r`(?=[\dMTWFSJAOND])(?<=(?<!\b(?:due|for|on|by|until|from) )\b(?:${CALLS_IT_TODAY})(?:[:=>*"'\x60(]{1,4} ?[*"'\x60]{0,2}|(?<!today) |(?<=\bis) )|${CALLS_IT_TODAY_UNSPACED})${DAY}`,
      "gi",
    ),
);

/** The words before a working folder. A Dockerfile's `WORKDIR /app` is not among them. */
export const STATES_FOLDER = [
  r`(?:cwd|workdir|(?:workspace|project) root(?: folder)?)(?: is\b|(?=[*"'\x60]{0,2} ?[:=>]))`,
  "(?:working|current|project) (?:directory|folder|dir)(?: is)?",
  // Qwen Code, and older releases of Gemini CLI.
  "currently working in the directory",
  // Gemini CLI.
  r`Workspace Directories:\*\*\s+-`,
].join("|");

/** The names that Python's tempfile, mktemp, Rust's tempfile, pytest and Go give, directly below a temp root. */
export const TEMP_NAMES = r`tmp[a-z0-9_]{8}(?:\.\w+)?|tmp\.\w{10}|\.tmp\w{6}|pytest-of-[^\\/]+[\\/]+pytest-\d+(?:[\\/]+popen-gw\d+)?`;

/** Something that a known agent says of its machine or its run. */
export interface AgentDetail {
  /** Every text that it can be found in has this in it. To look for it is far quicker than to run the pattern. */
  readonly mark: string;
  readonly pattern: RegExp;
  /** Set for a folder of the agent's own, which goes back into the answer. */
  readonly isFolder?: boolean;
  /** Set for an id that the model may use, which goes back into the answer too. */
  readonly isId?: boolean;
  /** Set if only some of what the pattern matches may differ. */
  readonly agrees?: (recorded: string, sent: string) => boolean;
}

const detail = (mark: string, source: string): AgentDetail => ({ mark, pattern: new RegExp(source, "g") });

/** A folder below the agent's home, whose name is made from the project's path. */
const ownFolder = (mark: string, source: string): AgentDetail => ({
  ...detail(
    mark,
    r`(?<![\w.-])(?:[A-Za-z]:[\\/]+Users[\\/]+[^\\/\n]{1,100}|[A-Za-z]:|(?=/))[^\s"'\x60<>]{0,300}?[\\/]${source}[\\/]+[\w.-]*[\w-]`,
  ),
  isFolder: true,
});

/** Claude Code and Qwen Code. The changed files count as the machine's: committing cassettes changes them. */
const GIT_STATUS = r`(?<=\nCurrent branch: ).*\n+Main branch \(you will usually use this for PRs\): .*\n+(?:Git user: .*\n+)?Status:\n(?:.+\n){0,2000}\n+Recent commits:(?:\n[0-9a-f]{7,40} .*){0,20}`;

const CASSETTE_NAME = /\.[0-9a-f]{8,16}\.json:?$/;

/** The files in a listing, without folders and cassettes: committing a recording must not break it. */
function filesIn(listing: string, isTopOnly: boolean): string {
  const lines = listing.split("\n").filter((line) => !isTopOnly || /^[\u251c\u2514]/.test(line));
  const names = lines.map((line) => line.replace(/^[\u2500-\u257f ]+/, ""));
  return names
    .filter((name) => !/(?:^|[\\/])(?:\.\.\.)?$/.test(name) && !CASSETTE_NAME.test(name))
    .join("\n");
}

const listing = (mark: string, source: string): AgentDetail => ({
  ...detail(mark, source),
  agrees(recorded, sent) {
    // Cassettes push deeper files out of a tree that has reached its limit.
    const isCut = /\u2500\.\.\.$/m.test(`${recorded}\n${sent}`);
    // aider lists the files of the chat only while there are no others.
    const hasOnlyCassettes = !sent.includes("\u2500") && filesIn(sent, false) === "";
    return hasOnlyCassettes || filesIn(recorded, isCut) === filesIn(sent, isCut);
  },
});

export const agentDetails = lazy((): AgentDetail[] => [
  // Codex
  detail("Chunk ID: ", r`Chunk ID: [0-9a-f]{6}\nWall time: [\d.]+ seconds`),
  detail("Wall time: ", r`Wall time: [\d.]+ seconds(?=\n(?:Output|Total output lines):)`),
  detail("Original token count: ", r`Original token count: \d+(?=\nOutput:)`),
  detail('"duration_seconds":', r`"duration_seconds":[\d.]+(?=\}\}$)`),
  detail("</cwd>", r`(?<=</cwd>\s{1,9}<shell>)[\w.-]+(?=</shell>)`),
  detail(
    "<timezone>",
    r`<timezone>[\w/+-]+</timezone>(?=\s*<(?:filesystem|network|subagents|/environment_context))`,
  ),

  // opencode, and older releases of Claude Code
  detail(
    "Is directory a git repo: ",
    r`(?<=Is directory a git repo: \w{2,3}\n {0,4}Platform: )\w+(?:\nShell: .+)?(?:\nOS Version: .+)?`,
  ),
  detail("Be aware: OS: ", r`(?<=Be aware: OS: )\w+, Shell: [\w.-]+`),

  // Claude Code, and the Claude Agent SDK
  detail(" - OS Version: ", r`(?<=\n - Platform: )\w+\n - Shell: .+\n - OS Version: .+`),
  detail("Recent commits:", GIT_STATUS),
  ownFolder(".claude", r`\.claude[\\/]+projects`),
  detail("<total_tokens>", r`(?<=<system-reminder>\n<total_tokens>)\d+(?= tokens left</total_tokens>)`),
  {
    ...detail(
      "agentId: ",
      r`(?<=\bagentId: |\(use SendMessage with to: ')a?[0-9a-f]{7,16}(?= \((?:use SendMessage|for resuming|internal ID)|'[, ])`,
    ),
    isId: true,
  },
  detail(
    "duration_ms: ",
    r`(?<=<usage>\w+_tokens: )\d+(?=\ntool_uses: )|(?<=\ntool_uses: \d+\nduration_ms: )\d+(?=</usage>)`,
  ),
  detail("x-anthropic-billing-header: ", r`(?<=^x-anthropic-billing-header: cc_version=\d+\.\d+\.\d+)\..+`),

  // Gemini CLI, and Qwen Code
  detail("My operating system is: ", r`(?<=\)\.\nMy operating system is: )\w+`),
  ownFolder(".gemini", r`\.gemini[\\/]+tmp`),
  ownFolder(".qwen", r`\.qwen[\\/]+(?:projects|tmp)`),
  detail(
    "Context from: ",
    r`(?<=--- (?:End of )?Context from: )[^\n]{0,300}?\.(?:qwen|gemini)[\\/](?=[\w.-]+\.md ---)`,
  ),
  listing(
    "We are setting up the context",
    r`(?<=\nShowing up to \d+ items.*\n\n.+[\\/])(?:\n[\u2502\u251c\u2514 ].*)+`,
  ),
  detail("Process Group PGID: ", r`(?<=\nProcess Group PGID: )\d+`),

  // aider
  listing("Here are summaries of some files", r`(?<=ask me to \*add them to the chat\* first\.\n)[^]+`),
  detail(
    "\n- Shell: ",
    r`(?<=\n- Platform: ).+\n- Shell: (?:SHELL|COMSPEC)=.*(?:\n- Language: .+)?(?=\n- Current date: )`,
  ),
]);
