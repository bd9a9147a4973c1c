import * as vitest from "vitest";
import { runAs, type Test } from "./intercept/callers.js";
import type { RunnerOptions } from "./runner-server.js";
import type { LocalTape, Tape } from "./tape.js";
import type { TapeScope } from "./tape-scope.js";

export interface TapeFixtures {
  /** This test's own scope. */
  tape: TapeScope;
  /** The scope, and the cassette folder, of this file's `beforeAll` hooks and file-wide fixtures. */
  fileTape: TapeScope;
  /** The server that the tests of one file share. */
  tapeServer: Tape;
}

const attempts = new WeakMap<vitest.RunnerTask, Test>();

/** Made by whichever comes first: Vitest sets up an automatic fixture ahead of `aroundEach`. */
function attemptAt(task: vitest.RunnerTask): Test {
  const known = attempts.get(task);
  const test = known && !known.hasEnded ? known : { name: task.name };
  attempts.set(task, test);
  return test;
}

/** Marks all that a test starts as its own, also where a hook or a fixture intercepts for it. Needs Vitest 4.1. */
function followTests(): void {
  vitest.aroundEach?.((run, { task }) => {
    const test = attemptAt(task);
    return runAs(test, run).finally(() => Object.assign(test, { hasEnded: true }));
  });
}

function titleOf({ name, suite }: vitest.RunnerTask): string {
  return suite ? `${titleOf(suite)} > ${name}` : name;
}

function testsIn(task: vitest.RunnerTask): vitest.RunnerTask[] {
  return task.type === "suite" ? task.tasks.flatMap(testsIn) : [task];
}

/** Vitest's `test`, with a `tape` fixture. A miss, or a fault that never struck, fails the test. */
export function tapeTest(options: RunnerOptions = {}): vitest.TestAPI<TapeFixtures> {
  const auto = options.intercept === true;
  followTests();
  const test = vitest.test.extend<TapeFixtures>({
    tapeServer: [
      // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
      async ({}, use): Promise<void> => {
        const server = await (await import("./library.js")).openRunnerServer(options);
        await use(server);
        await server.close();
      },
      { scope: "file" },
    ],
    fileTape: [
      async ({ tapeServer }, use): Promise<void> => {
        const { openTestScope } = await import("./library.js");
        const { file } = vitest.TestRunner.getCurrentSuite();
        const tape = openTestScope(tapeServer as LocalTape, { file: file.name, title: "beforeAll" });
        if (auto) tape.intercept();
        await use(tape);
        // The hooks of a group whose tests were left out have not run, and their takes are not old for that.
        await tape.close({ passed: testsIn(file).every(({ result }) => result?.state === "pass") });
        tape.verify();
      },
      { scope: "file" },
    ],
    tape: [
      async ({ tapeServer, task }, use): Promise<void> => {
        const { openTestScope } = await import("./library.js");
        const tests = testsIn(task.file);
        const earlier = tests.slice(0, tests.indexOf(task)).map(titleOf);
        const tape = openTestScope(tapeServer as LocalTape, {
          file: task.file.name,
          title: titleOf(task),
          earlier,
        });
        if (auto) runAs(attemptAt(task), () => tape.intercept());
        await use(tape);
        // Only a response that has ended is known to have missed its fault.
        await tape.close({ passed: task.result?.state !== "fail" && task.result?.state !== "skip" });
        if (task.result?.state !== "skip") tape.verify();
      },
      { auto },
    ],
  });
  if (auto) test.beforeAll(({ fileTape }) => void fileTape);
  return test;
}
