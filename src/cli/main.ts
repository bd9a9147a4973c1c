import { CommanderError } from "commander";
import { messageOf } from "../support/errors.js";
import { buildProgram } from "./program.js";
import { warn } from "./terminal.js";

// A reader that has had enough, such as `head`, is not a failure.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Unheard, a file size limit would make the atomic writer end the process, and not just fail the write.
process.on("SIGXFSZ", () => {});

const separator = process.argv.indexOf("--");
const own = separator === -1 ? process.argv : process.argv.slice(0, separator);
const command = separator === -1 ? undefined : process.argv.slice(separator + 1);

buildProgram(command)
  .parseAsync(own)
  .catch((error: unknown) => {
    // Commander has printed its own message already, and also "fails" after --help.
    if (!(error instanceof CommanderError)) warn(messageOf(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  });
