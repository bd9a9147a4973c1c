import { Command } from "commander";
import { TapeError } from "../support/errors.js";
import { VERSION } from "../support/version.js";
import { addCassetteCommands } from "./cassette-commands.js";
import { EXAMPLES } from "./examples.js";
import { withFolderFlags, withServeFlags } from "./flags.js";
import { NOTES } from "./notes.js";
import { warn } from "./terminal.js";

const HELP_COLUMNS = 80;

/** `command` is what follows `--`. Each action loads its own code, so that starting stays quick. */
export function buildProgram(command: string[] | undefined): Command {
  const program = new Command("tokentape")
    .description("A record-and-replay mock server for streaming LLM APIs.")
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      outputError: (text) =>
        warn(
          text
            .replace(/^error: /, "")
            .trim()
            .replaceAll("\n", " "),
        ),
    });

  withServeFlags(program.command("serve"))
    .summary("answer from rules, cassettes and generated text")
    .description("Answer from rules, cassettes and generated text. No provider is ever called.")
    .usage("[options] [-- COMMAND...]")
    .action(async (flags) => (await import("./commands/serve.js")).serve(flags, [], command));

  withServeFlags(program.command("record"))
    .summary("forward to live providers, and store what they send")
    .description(
      "Serve, but forward what has no cassette to these providers. The key is <NAME>_API_KEY, else the client's.",
    )
    .usage("PROVIDER... [options] [-- COMMAND...]")
    .argument("<PROVIDER...>", "a built-in provider, or any new name with --upstream")
    .option("--upstream <URL>", "where the provider is")
    .option("--overwrite", "record anew what has a cassette already")
    .option("--keep-failures", "also store 401, 403, 408, 429, 5xx and broken streams")
    .action(async (providers, flags) =>
      (await import("./commands/serve.js")).serve(flags, providers, command),
    );

  withFolderFlags(program.command("update"))
    .summary("keep the recorded answers after the prompts have changed")
    .description(
      "Run a command as serve --strict does, and give each changed request the answer of the recording that it replaces. Cassettes are rewritten for the tests that pass. No provider is called.",
    )
    .usage("[options] -- COMMAND...")
    .option("--wording", "also where the user's words or a tool's result have changed")
    .option("--port <N>", "the port (default: any free one)")
    .option("--speed <N|max>", "1 is recorded time, max is no waiting (default: max)")
    .option("--proxy", "also be an HTTPS proxy, for apps whose hosts are fixed")
    .option("--quiet", "print no line for each request")
    .action(async (flags) => (await import("./commands/update.js")).update(flags, command));

  withFolderFlags(program.command("diff"))
    .summary("print what changed in prompts and answers since a commit")
    .description("Compare the cassette folder with a commit, turn by turn.")
    .argument("[GIT-REF]", "a commit, or BASE... for where this branch left BASE", "HEAD")
    .option("--markdown", "print Markdown, for a pull request")
    .option("--json", "print the result as JSON")
    .action(async (ref, flags) => {
      if (command) throw new TapeError("diff runs no command, so nothing may follow --");
      return (await import("./commands/diff.js")).diff(ref, flags);
    });

  withServeFlags(program.command("sweep"), { port: "0", speed: "max" })
    .summary("run a program under every fault, and report those it mishandles")
    .description(
      "Run a program twice cleanly, then once under each fault, and compare its exit status and standard output. Exits with 1 if it hung or printed a wrong result, and with 2 if it cannot be swept.",
    )
    .usage("[options] -- COMMAND...")
    .option("--deadline-ms <MS>", "how much longer than a clean run counts as hung (default: 10000)")
    .option("--give-up-ms <MS>", "also try endless stalls, which it must give up on this soon")
    .option("--concurrency <N>", "how many runs at once (default: 1)")
    .option("--only <TYPES>", "try only these types of fault, separated by commas")
    .option("--skip <TYPES>", "leave out these types of fault")
    .option("--every-event", "try each fault at every event of a stream")
    .option("--ignore <REGEXP...>", "leave what matches out of the comparison")
    .option("--baseline <FILE>", "accept the findings in this file, and fail only on new ones")
    .option("--update-baseline", "write this sweep's findings into that file")
    .option("--json", "print the report as JSON")
    .option("--once <FAULT>", "no sweep: run it once with this fault, and show its own output")
    .option("--request <JSON>", "which request --once strikes (default: the first)")
    .action(async (flags) => (await import("./commands/sweep.js")).sweepCommand(flags, command));

  addCassetteCommands(program, command);
  for (const one of [program, ...program.commands]) one.addHelpText("after", () => endOfHelp(one));
  return program;
}

function endOfHelp(command: Command): string {
  const help = command.createHelp();
  const notes = (NOTES[command.name()] ?? []).map((note) => `\n${help.boxWrap(note, HELP_COLUMNS)}\n`);
  return notes.join("") + ["\nExamples:", ...(EXAMPLES[command.name()] ?? [])].join("\n  ");
}
