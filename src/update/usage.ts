import { RunFile } from "../summary/run-file.js";
import type { Plan } from "./plan.js";

interface Entry {
  /** A folder's absolute path, and the hashes of the requests that a passing test sent to it. */
  readonly used?: readonly [string, readonly string[]];
  readonly plan?: Plan;
}

/** What the updating servers of one run know of each other: which turns tests need, and what waits for the command. */
export class RunUsage {
  private readonly hashes = new Map<string, Set<string>>();
  private readonly plans: Plan[] = [];
  private own: RunFile<Entry> | undefined;

  constructor(private readonly path: () => string | undefined) {}

  note(folder: string, hash: string): void {
    this.hashes.set(folder, (this.hashes.get(folder) ?? new Set<string>()).add(hash));
  }

  share(folder: string, hashes: readonly string[]): void {
    if (hashes.length > 0) this.file?.add({ used: [folder, hashes] });
  }

  /** Unset for a folder that no test of this run has used. */
  in(folder: string): ReadonlySet<string> | undefined {
    return this.hashes.get(folder);
  }

  /** Leaves a plan to the command around this process. */
  handOver(plan: Plan): void {
    this.file?.add({ plan });
  }

  takePlans(): Plan[] {
    this.catchUp();
    return this.plans.splice(0);
  }

  /** Hears what the other processes have said. */
  catchUp(): void {
    for (const { used, plan } of this.file?.read() ?? []) {
      if (plan) this.plans.push(plan);
      for (const hash of used?.[1] ?? []) this.note(used?.[0] as string, hash);
    }
  }

  private get file(): RunFile<Entry> | undefined {
    const path = this.path();
    if (path !== this.own?.path) this.own = path === undefined ? undefined : new RunFile(path);
    return this.own;
  }
}
