// These queues start a job from the end of the one before, so it would seem to be the earlier job's test's.
import { createRequire } from "node:module";
import { join } from "node:path";
import { boundToCaller } from "./callers.js";
import { replace } from "./redirect.js";

type Method = (...given: unknown[]) => unknown;

interface Queue {
  /** The package that a project installs. */
  readonly name: string;
  /** The dependency whose class holds the jobs, if it has none of its own. */
  readonly holder?: string;
  /** The method that is given a job. */
  readonly method: string;
}

const QUEUES: readonly Queue[] = [
  { name: "p-limit", holder: "yocto-queue", method: "enqueue" },
  { name: "p-queue", method: "add" },
  { name: "bottleneck", method: "schedule" },
];

function prototypeOf({ name, holder }: Queue): Record<string, Method> | undefined {
  try {
    const path = createRequire(join(process.cwd(), "package.json")).resolve(name);
    const loaded = createRequire(path)(holder ?? path);
    return (loaded.default ?? loaded).prototype;
  } catch {
    // The project does not have it.
    return undefined;
  }
}

let found: (Record<string, Method> | undefined)[] | undefined;

/** Runs each job of the project's queues for the test that queued it. Returns the ways to undo that. */
export function followQueues(): (() => void)[] {
  found ??= QUEUES.map(prototypeOf);
  return QUEUES.flatMap(({ method }, index) => {
    const prototype = found?.[index];
    if (!prototype?.[method]) return [];
    return replace(
      prototype,
      method,
      (add) =>
        function (this: unknown, ...given): unknown {
          const job = given.findIndex((argument) => typeof argument === "function");
          return add.apply(this, job < 0 ? given : given.with(job, boundToCaller(given[job] as Method)));
        },
    );
  });
}
