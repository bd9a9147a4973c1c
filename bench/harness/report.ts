import { availableParallelism, cpus } from "node:os";

export function percentile(values: readonly number[] | Float64Array, share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? Number.NaN;
}

export const median = (values: readonly number[] | Float64Array): number => percentile(values, 0.5);

/** Three figures are more than the noise allows. */
export function figure(value: number): string {
  return Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 3 });
}

export const inMs = (value: number): string => `${figure(value)} ms`;
export const inMegabytes = (bytes: number): string => `${figure(bytes / 2 ** 20)} MB`;

export function table(title: string, ...columns: string[]): void {
  console.log(`\n### ${title}\n\n| ${columns.join(" | ")} |\n|${"---|".repeat(columns.length)}`);
}

export function row(...cells: (string | undefined)[]): void {
  console.log(`| ${cells.map((cell) => cell ?? "").join(" | ")} |`);
}

/** Says whether a target was met. A miss makes the run fail. */
export function verdict(target: string, isMet: boolean): string {
  if (!isMet) process.exitCode = 1;
  return `${target}: ${isMet ? "met" : "**missed**"}`;
}

/** Runs the parts named on the command line, or all of them. Prints Markdown. */
export async function runParts(parts: Record<string, () => Promise<void>>): Promise<void> {
  const named = process.argv.slice(2);
  const unknown = named.find((name) => !(name in parts));
  if (unknown) throw new Error(`There is no part "${unknown}"; there are ${Object.keys(parts).join(", ")}.`);
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`);
  for (const name of named.length ? named : Object.keys(parts)) await parts[name]?.();
}
