import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { keepPortOf } from "./ports.js";

export const cliPath = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));

/** The environment without the developer's own keys and proxies. */
export const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/_API_KEY$|_PROXY$|^TOKENTAPE_/i.test(name)),
);

function launch(words, { env = {}, cwd = tmpdir(), input = undefined } = {}) {
  const child = spawn(process.execPath, [cliPath, ...words], { cwd, env: { ...cleanEnv, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.end(input);
  const exited = once(child, "close").then(([status]) => ({ status, ...output }));
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, output, exited };
}

/** Runs the built command to its end: `{ status, stdout, stderr }`. */
export function runCli(words, options = {}) {
  return launch(words, options).exited;
}

/** Starts the built command on a free port. `stop()` resolves as `runCli` does. */
export async function startCli(words, options = {}) {
  const { child, output, exited } = launch([...words, "--port", "0"], options);
  await Promise.race([once(child.stdout, "data"), exited]);
  const url = /http:\/\/\S+/.exec(output.stdout)?.[0];
  if (!url) throw new Error(`tokentape did not start: ${output.stderr}`);
  void exited.then(() => keepPortOf(url));
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  return { url, child, output, stop };
}
