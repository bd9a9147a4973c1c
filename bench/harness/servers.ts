import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { newFolder, type Workload, writeFirstFormat } from "./workload.js";

export const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const CLI = inProject("dist/cli.cjs");

/** The `cli.cjs` of another build to compare with, such as the last release. */
export const BASELINE = process.env.BENCH_BASELINE;
const MS_PER_TICK = 10;

/** How to start one contender. */
export interface Contender {
  readonly name: string;
  /** What goes before the provider's own path. */
  readonly prefix: string;
  /** Node, unless it is given. */
  readonly program?: string;
  /** A free one, unless it is given. */
  readonly port?: number;
  readonly words: (port: string) => string[];
}

export function tokentape(cassettes: string, config: object = {}, command = ["serve"]): Contender {
  const file = join(newFolder(), "config.json");
  writeFileSync(file, JSON.stringify({ cassettes, speed: "max", quiet: true, ...config }));
  return {
    name: "tokentape",
    prefix: "/openai",
    words: (port) => [CLI, ...command, "--config", file, "--port", port],
  };
}

export function recorder(cassettes: string, upstream: string, config: object = {}): Contender {
  return tokentape(cassettes, config, ["record", "openai", "--upstream", upstream]);
}

export function withFlags(contender: Contender, ...flags: string[]): Contender {
  return { ...contender, words: (port) => [...contender.words(port), ...flags] };
}

/** The same, run by the baseline. */
export function asBaseline(ours: Contender): Contender {
  return { ...ours, name: "baseline", words: (port) => ours.words(port).with(0, BASELINE as string) };
}

/** The baseline, if there is one, with a workload's cassettes in a format that it reads. */
export function baseline(workload: Workload, config?: object): Contender | undefined {
  return BASELINE ? asBaseline(tokentape(writeFirstFormat(workload), config)) : undefined;
}

export interface Usage {
  /** Of all threads, since the spawn. */
  readonly cpuMs: number;
  readonly peakRss: number;
  /** Only Node tells these. */
  readonly memory?: NodeJS.MemoryUsage;
  readonly timers?: number;
}

export interface Running extends Contender {
  readonly port: number;
  readonly url: string;
  readonly spawnedAt: number;
  readonly child: ChildProcess;
  usage(afterCollection?: boolean): Promise<Usage>;
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

// Node reads these certificates at every start, which would add the same to every contender and hide the differences.
delete process.env.NODE_EXTRA_CA_CERTS;

const children = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});
process.on("SIGINT", () => process.exit(130));

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function untilListening(port: number, child: ChildProcess): Promise<void> {
  for (let tries = 0; tries < 30_000 && child.exitCode === null; tries++) {
    const socket = connect(port, "127.0.0.1");
    const isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isUp) return;
    await sleep(1);
  }
  throw new Error(`${child.spawnargs.join(" ")} did not start`);
}

function track(child: ChildProcess): ChildProcess {
  children.add(child);
  return child.on("exit", () => children.delete(child));
}

function usageInProc({ pid }: ChildProcess): Usage {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return { cpuMs: (Number(fields[13]) + Number(fields[14])) * MS_PER_TICK, peakRss: Number(peak) * 1024 };
}

/** `nodeFlags` of `[]` starts it exactly as a user would, with no way to ask for its usage. */
export async function start(contender: Contender, nodeFlags?: string[]): Promise<Running> {
  const port = contender.port ?? (await freePort());
  const { program = process.execPath } = contender;
  const isProbed = !contender.program && nodeFlags?.length !== 0;
  const flags = isProbed ? ["--require", inProject("bench/harness/probe.cjs"), ...(nodeFlags ?? [])] : [];
  const child = track(
    spawn(program, [...flags, ...contender.words(String(port))], {
      // MockServer writes a certificate into its working folder.
      cwd: contender.program ? newFolder() : undefined,
      stdio: ["ignore", "ignore", "ignore", isProbed ? "ipc" : "ignore"],
    }),
  );
  // spawn returns once the program has begun. Before that is the time to fork this large process.
  const spawnedAt = performance.now();
  const exited = once(child, "exit");
  await untilListening(port, child);
  return {
    ...contender,
    port,
    url: `http://127.0.0.1:${port}`,
    spawnedAt,
    child,
    async usage(afterCollection = false) {
      if (!isProbed) return usageInProc(child);
      child.send(afterCollection);
      return (await once(child, "message"))[0];
    },
    async stop(signal = "SIGKILL") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export async function withServer<Result>(
  contender: Contender,
  work: (server: Running) => Promise<Result>,
  nodeFlags?: string[],
): Promise<Result> {
  const server = await start(contender, nodeFlags);
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}
