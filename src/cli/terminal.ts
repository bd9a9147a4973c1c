import { printable } from "../support/printable.js";

/** One line on standard output. What it quotes cannot steer the terminal. */
export function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

/** One line on standard error. */
export function tell(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function warn(message: string): void {
  tell(`tokentape: ${message}`);
}

export function formatDuration(milliseconds: number): string {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}
