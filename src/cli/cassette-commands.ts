import type { Command } from "commander";
import { TapeError } from "../support/errors.js";
import { withFolderFlags, withServeFlags } from "./flags.js";

const JSON_FLAG = ["--json", "print the result as JSON, and nothing else on standard output"] as const;

/** `command` is what follows `--`. */
export function addCassetteCommands(program: Command, command: string[] | undefined): void {
  const define = (name: string): Command =>
    withFolderFlags(program.command(name))
      .option(...JSON_FLAG)
      .hook("preAction", () => {
        if (command) throw new TapeError(`${name} runs no command, so nothing may follow --`);
      });

  define("ls")
    .summary("list the cassettes")
    .description("List the cassettes: what was asked, and how the first take answers.")
    .action(async (flags) => (await import("./commands/ls.js")).ls(flags));

  define("show")
    .summary("print one cassette as a conversation")
    .description("Print one cassette as a conversation, with the timing of each take.")
    .argument("<FILE>", "a file, a folder or one turn (FILE#2), from here or from the cassette folder")
    .action(async (file, flags) => (await import("./commands/show.js")).show(file, flags));

  define("check")
    .summary("find damaged files, secrets, duplicates and broken takes")
    .description("Find damaged files, secrets, duplicates and broken takes. Any finding gives exit status 1.")
    .option("--fix", "redact the secrets that it finds, and rewrite files of older formats")
    .option("--fresh [AGE]", "also find stale takes and, with an age such as 90d, older ones")
    .action(async (flags) => (await import("./commands/check.js")).check(flags));

  withServeFlags(program.command("prune"), { port: "0" })
    .summary("list or delete the cassettes that a run does not use")
    .description(
      "Run a command as serve does, and list the cassettes that it did not use. Servers that it starts itself count too.",
    )
    .usage("[options] -- COMMAND...")
    .option("--delete", "delete them, after showing the list and asking")
    .option("--yes", "do not ask")
    .option(...JSON_FLAG)
    .action(async (flags) => (await import("./commands/prune.js")).prune(command, flags));

  define("drift")
    .summary("ask the live provider again, and report changes of structure")
    .description(
      "Send the recorded generation requests to the live provider, and report changes of structure. The key is <NAME>_API_KEY.",
    )
    .argument("<PROVIDER...>", "whose cassettes to check")
    .option("--upstream <URL>", "where the provider is")
    .option("--update", "store the new answer where the structure has changed")
    .option("--yes", "do not ask before sending")
    .option("--timeout <SECONDS>", "how long one answer may take", "600")
    .action(async (providers, flags) => (await import("./commands/drift.js")).drift(providers, flags));

  define("import")
    .summary("make cassettes from other tools' recordings")
    .description(
      "Make cassettes from HAR, VCR.py, Ruby VCR, go-vcr, cassetter and WireMock files, and rules from aimock's fixtures. New hosts and rules are added to the config file. Nothing is overwritten.",
    )
    .argument("<FILE...>", "files, or folders to search")
    .option(
      "--provider <NAME>",
      "whose WireMock's mappings are, as they name no host (default: told by each path)",
    )
    .action(async (files, flags) => (await import("./commands/import.js")).importFiles(files, flags));
}
