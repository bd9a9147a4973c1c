import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { onTestFinished, vi } from "vitest";
import { scratchFolder } from "./folders.js";
import { freePort } from "./ports.js";

/** Whether a program is installed. If not, says which tests are skipped. */
export function hasProgram(program, tests) {
  const isThere = spawnSync(program, ["-v"]).status === 0;
  if (!isThere) console.warn(`Skipped ${tests}: they need ${program}.`);
  return isThere;
}

/** A Redis with a password, which keeps nothing on disk and lasts until the test ends. */
export async function startRedis() {
  const port = await freePort();
  const password = "made-up/pass@word";
  const settings = ["--bind", "127.0.0.1", "--port", port, "--requirepass", password, "--save", ""];
  const cwd = scratchFolder();
  let child: ChildProcess;
  const redis = {
    port,
    password,
    url: `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`,
    signal: (name) => child.kill(name),
    async start() {
      child = spawn("redis-server", settings, { cwd });
      let log = "";
      child.stdout.on("data", (text) => {
        log += text;
      });
      await vi.waitUntil(() => log.includes("Ready to accept"), { timeout: 20_000, interval: 10 });
    },
    async stop() {
      child.kill("SIGKILL");
      await once(child, "close");
    },
  };
  onTestFinished(() => void child.kill("SIGKILL"));
  await redis.start();
  return redis;
}
