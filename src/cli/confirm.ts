import { createInterface } from "node:readline";
import { tell } from "./terminal.js";

/** Asks on standard error and reads standard input, terminal or not. Its end, or `signal`, means no. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin, signal });
  const answer = await new Promise<string | undefined>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(undefined));
  });
  lines.close();
  // A pipe that stays open would keep the process alive.
  process.stdin.destroy();
  if (answer === undefined) tell("no answer (--yes gives one)");
  else if (!process.stdin.isTTY) tell("");
  return /^y(?:es)?$/i.test(answer?.trim() ?? "");
}
