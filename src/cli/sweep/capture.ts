import { isUtf8 } from "node:buffer";
import type { ChildProcess } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import spawn from "cross-spawn";
import { cannotRun, exitStatus } from "../child.js";

const KEPT_BYTES = 1024 * 1024;
const KEPT_ERROR_CHARACTERS = 2000;
/** How long what the command left running may go on writing to its output. */
const LINGER_MS = 1000;
const HAS_GROUPS = process.platform !== "win32";

/** Gives the text of a stream. One that is too long, or not text, ends in a hash of the whole. */
function collect(stream: Readable): () => string {
  const hash = createHash("sha256");
  const kept: Buffer[] = [];
  let size = 0;
  stream.on("data", (bytes: Buffer) => {
    hash.update(bytes);
    if (size < KEPT_BYTES) kept.push(bytes.subarray(0, KEPT_BYTES - size));
    size += bytes.length;
  });
  return () => {
    const bytes = Buffer.concat(kept);
    return size <= KEPT_BYTES && isUtf8(bytes)
      ? `${bytes}`
      : `${bytes}… (${size} bytes, ${hash.digest("hex")})`;
  };
}

function killGroup(child: ChildProcess): void {
  try {
    if (HAS_GROUPS && child.pid) process.kill(-child.pid, "SIGKILL");
    else child.kill("SIGKILL");
  } catch {
    // Nothing of it is left.
  }
  child.stdout?.destroy();
  child.stderr?.destroy();
}

/** The line of standard error that most likely says what went wrong. */
function complaintIn(text: string): string {
  const lines = text.split("\n").filter((line) => line.trim());
  return (
    lines.findLast((line) => /^[\w.]*(?:error|exception)\b[^=]*:/i.test(line)) ??
    lines.at(-1) ??
    ""
  ).trim();
}

/**
 * Runs a command in a process group of its own, which `signal` kills.
 * Resolves to its standard output, and rejects if its status is not 0.
 */
export async function captureCommand(
  [program = "", ...words]: readonly string[],
  variables: Record<string, string>,
  signal: AbortSignal,
): Promise<string> {
  const child = spawn(program, words, {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, ...variables },
    detached: HAS_GROUPS,
  });
  signal.addEventListener("abort", () => killGroup(child));
  const output = collect(child.stdout as Readable);
  let errors = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-KEPT_ERROR_CHARACTERS);
  });
  let lingering: NodeJS.Timeout | undefined;
  // The immediate lets waiting output be read first.
  child.on("exit", () => (lingering = setTimeout(() => setImmediate(killGroup, child), LINGER_MS)));
  const [code, killer] = await once(child, "close").catch((error: unknown) => {
    throw cannotRun(program, error);
  });
  clearTimeout(lingering);
  const status = exitStatus(code, killer);
  if (status !== 0)
    throw new Error([`exit status ${status}`, complaintIn(errors)].filter(Boolean).join(": "));
  return output();
}
