import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import { codeOf, messageOf, TapeError } from "../support/errors.js";
import { STOP_SIGNALS } from "./signals.js";

/** An exit status as a shell gives it. */
export function exitStatus(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}

export function cannotRun(program: string, error: unknown): TapeError {
  return new TapeError(
    `cannot run ${program}: ${codeOf(error) === "ENOENT" ? "no such command" : messageOf(error)}`,
  );
}

/** Runs a command on our own terminal, with no shell. Resolves to its exit status. */
export async function runCommand(
  [program = "", ...words]: readonly string[],
  variables: Record<string, string>,
  stdout: "inherit" | NodeJS.WriteStream = "inherit",
  stdin: "inherit" | "ignore" = "inherit",
): Promise<number> {
  const child = spawn(program, words, {
    stdio: [stdin, stdout, "inherit"],
    env: { ...process.env, ...variables },
  });
  const forward = (signal: NodeJS.Signals): void => {
    // A terminal sends Ctrl-C to the child too, and many programs take a second one as "quit at once".
    if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill(signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  try {
    const [code, signal] = await once(child, "exit");
    return exitStatus(code, signal);
  } catch (error) {
    throw cannotRun(program, error);
  }
}
