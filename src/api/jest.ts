import { AsyncLocalStorage } from "node:async_hooks";
import { relative, sep } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "@jest/globals";
import { TapeError } from "../support/errors.js";
import { runAs, type Test } from "./intercept/callers.js";
import { type Block, type Case, jestState, runLast, testsIn, titleOf, wrapped } from "./jest-tree.js";
import type { RunnerOptions } from "./runner-server.js";
import type { LocalTape } from "./tape.js";
import type { TapeScope } from "./tape-scope.js";

/** One attempt at a test, or a block's `beforeAll` and `afterAll` hooks. */
interface Run {
  readonly tape: TapeScope;
  readonly test: Test | undefined;
}

/** Jest adds a failed snapshot, or a wrong count of assertions, to a test's errors only after its hooks. */
function hasHiddenFailure(): boolean {
  const { suppressedErrors, assertionCalls, expectedAssertionsNumber, isExpectingAssertions } =
    expect.getState();
  const isMiscounted = (expectedAssertionsNumber ?? assertionCalls) !== assertionCalls;
  return suppressedErrors.length > 0 || isMiscounted || (isExpectingAssertions && assertionCalls === 0);
}

/** Gives each test below a block, and each block's hooks, a scope. */
class Suite {
  private readonly current = new AsyncLocalStorage<Run>();
  private readonly runs = new Map<Case | Block, Run>();

  constructor(
    private readonly server: LocalTape,
    private readonly open: (owner: Case | Block) => TapeScope,
    private readonly intercepts: boolean,
  ) {}

  get tape(): TapeScope | undefined {
    return (this.current.getStore() ?? this.runs.get(jestState().currentlyRunningTest as Case))?.tape;
  }

  follow(block: Block, own: readonly unknown[]): void {
    for (const hook of block.hooks.filter(({ fn }) => !own.includes(fn))) {
      const ownerOf = (): Case | Block =>
        hook.type.endsWith("All") ? block : (jestState().currentlyRunningTest as Case);
      hook.fn = wrapped(hook.fn, (work) => this.within(ownerOf(), work));
    }
    for (const child of block.children) {
      if ("children" in child) {
        this.follow(child, own);
        const [hook] = child.hooks;
        if (hook) child.hooks.push({ ...hook, type: "afterAll", fn: () => this.endBlock(child) });
      } else {
        child.fn = wrapped(child.fn, (work) =>
          child.concurrent ? this.alone(child, work) : this.within(child, work),
        );
      }
    }
  }

  endTest(test: Case, hasThrown = false): Promise<void> {
    return this.end(test, !hasThrown && !test.failing && test.errors.length === 0 && !hasHiddenFailure());
  }

  /** A hook that fails gives its error to each test of its block, or after them to the file. */
  endBlock(block: Block): Promise<void> {
    const isClean = testsIn(block).every(({ errors }) => errors.length === 0);
    return this.end(block, isClean && jestState().unhandledErrors.length === 0);
  }

  close(root: Block): Promise<void> {
    return this.endBlock(root).finally(() => this.server.close());
  }

  /** Jest runs no hooks for a concurrent test. */
  private async alone(test: Case, work: () => unknown): Promise<void> {
    try {
      await this.within(test, work);
    } catch (error) {
      await this.endTest(test, true).catch(() => {});
      throw error;
    }
    await this.endTest(test);
  }

  private within(owner: Case | Block, work: () => unknown): unknown {
    const known = this.runs.get(owner);
    const run = known ?? {
      tape: this.open(owner),
      test: "children" in owner ? undefined : { name: owner.name },
    };
    this.runs.set(owner, run);
    return runAs(run.test, () => {
      if (!known && this.intercepts) run.tape.intercept();
      return this.current.run(run, work);
    });
  }

  private async end(owner: Case | Block, passed: boolean): Promise<void> {
    const run = this.runs.get(owner);
    if (!run) return;
    this.runs.delete(owner);
    if (run.test) run.test.hasEnded = true;
    await run.tape.close({ passed });
    run.tape.verify();
  }
}

/**
 * Gives each test of this file, or of this `describe`, a scope. What it returns stands for the scope of the
 * test or hook that uses it. A miss, or a fault that never struck, fails the test.
 */
export function useTape(options: RunnerOptions = {}): TapeScope {
  const root = jestState().currentDescribeBlock;
  let suite: Suite | undefined;
  const endTest = async (): Promise<void> => suite?.endTest(jestState().currentlyRunningTest as Case);
  const close = async (): Promise<void> => suite?.close(root);
  afterEach(endTest);
  afterAll(close);
  beforeAll(async () => {
    const { openRunnerServer, openTestScope } = await import("./library.js");
    const server = await openRunnerServer(options);
    const file = relative(process.cwd(), `${expect.getState().testPath}`).replaceAll(sep, "/");
    const tests = testsIn(jestState().rootDescribeBlock);
    const open = (owner: Case | Block): TapeScope =>
      openTestScope(
        server,
        "children" in owner
          ? { file, title: titleOf({ name: "beforeAll", parent: owner }) }
          : { file, title: titleOf(owner), earlier: tests.slice(0, tests.indexOf(owner)).map(titleOf) },
      );
    suite = new Suite(server, open, options.intercept === true);
    suite.follow(root, [endTest, close]);
    runLast(root, endTest);
    runLast(root, close);
  });
  return new Proxy({} as TapeScope, {
    get(_, name): unknown {
      const tape = suite?.tape;
      // Jest, `await` and loggers probe an object for all sorts of members.
      if (!tape && (typeof name === "symbol" || name === "then")) return undefined;
      if (!tape) throw new TapeError(`tape.${String(name)}: use it in a test, or in a hook below useTape()`);
      const member = Reflect.get(tape, name);
      return typeof member === "function" ? member.bind(tape) : member;
    },
  });
}
