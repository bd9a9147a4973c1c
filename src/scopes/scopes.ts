import { folderName } from "../cassettes/names.js";
import { messageOf, Refusal, TapeError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { Random } from "../support/random.js";
import { RecentMap } from "../support/recent-map.js";
import { Scope, type ServerDefaults } from "./scope.js";
import type { ScopeSettings } from "./settings.js";
import { pendingProblems, settle } from "./verdict.js";

const FREED_NAMES_KEPT = 100_000;

/** Every scope, by name. Those named over HTTP are freed when idle; those that the library holds are not. */
export class Scopes {
  readonly root: Scope;
  private readonly byName = new Map<string, Scope>();
  private readonly expiring = new Set<Scope>();
  private readonly freed = new RecentMap<string, true>(FREED_NAMES_KEPT);
  /** Begins every name that we make up, so that a closed one is known without being remembered. */
  private readonly ownPrefix = `t${new Random(Math.random()).id(8)}-`;
  private made = 0;
  private nextSweepAt = 0;

  constructor(
    private readonly defaults: ServerDefaults,
    private readonly idleMs: number,
  ) {
    this.root = new Scope("", defaults);
  }

  get names(): string[] {
    this.freeIdle();
    return [...this.byName.keys()];
  }

  /** The scope that a URL names. It comes into being here. Throws a `Refusal`. */
  named(name: string): Scope {
    this.freeIdle();
    if (name === "") return this.root;
    const now = this.defaults.clock.now();
    let scope = this.byName.get(name);
    if (scope && !this.freeIfIdle(scope, now)) {
      scope.lastUsedAt = now;
      return scope;
    }
    if (name.startsWith(this.ownPrefix)) throw new Refusal(410, "This scope has been closed.");
    if (this.freed.has(name)) {
      throw new Refusal(
        410,
        "This scope was idle, and was freed with its rules. POST its _tokentape/reset to begin anew.",
      );
    }
    scope = this.create(name, this.root, { folder: folderName(name) });
    this.expiring.add(scope);
    return scope;
  }

  /** Lets a name that was freed for idleness be used again. */
  revive(name: string): void {
    const scope = this.byName.get(name);
    if (scope) this.freeIfIdle(scope, this.defaults.clock.now());
    this.freed.delete(name);
  }

  /** A scope that lasts until it is closed. */
  hold(parent: Scope, settings: ScopeSettings, name?: string): Scope {
    if (name === undefined) return this.create(`${this.ownPrefix}${++this.made}`, parent, settings);
    if (name === "" || this.byName.has(name)) throw new TapeError(`the scope "${name}" is in use`);
    const scope = this.create(name, parent, { folder: folderName(name), ...settings });
    if (settings.folder === undefined) scope.claimFolder();
    return scope;
  }

  /** Such a scope for a caller over HTTP, who may never close it. */
  lend(parent: Scope, settings: ScopeSettings, name?: string): Scope {
    this.freeIdle();
    const scope = this.hold(parent, settings, name);
    this.expiring.add(scope);
    this.freed.delete(scope.name);
    return scope;
  }

  /**
   * Closes a scope whose test is over, and runs what waited for a pass if the verdict agrees.
   * Where `passed` is not known, the scope above decides.
   */
  async finish(scope: Scope, passed: boolean | undefined): Promise<void> {
    await settle(scope);
    if (passed === undefined) return this.close(scope);
    scope.hasFailed = !passed;
    for (const child of scope.children) this.close(child);
    const actions = scope.awaitingPass.splice(0);
    this.close(scope);
    if (!passed || scope.problems.length > 0) return;
    scope.hasPassed = true;
    try {
      for (const action of actions) await action();
    } catch (error) {
      scope.failRun(messageOf(error));
    }
  }

  /** Ends its open responses, and frees it with the scopes below it. Its problems pass to the scope above. */
  close(scope: Scope): void {
    if (scope.isClosed) return;
    for (const child of scope.children) this.close(child);
    // Ending a response settles some problems, such as a held stream, and shows others, such as an unreached fault.
    for (const problem of pendingProblems(scope)) scope.report(problem);
    for (const response of scope.openResponses.toArray()) response.cutOff();
    scope.markClosed();
    if (!scope.parent) return;
    if (!scope.isJudgedApart) {
      for (const problem of scope.problems) scope.parent.report(problem);
      for (const cause of scope.misses) scope.parent.noteMiss(cause);
      for (const action of scope.awaitingPass.splice(0)) scope.parent.onPass(action);
    }
    scope.parent.children.delete(scope);
    this.expiring.delete(scope);
    if (this.byName.get(scope.name) === scope) this.byName.delete(scope.name);
    this.defaults.log.clear(scope.entries);
  }

  private create(name: string, parent: Scope, settings: ScopeSettings): Scope {
    if (name.length > LIMITS.scopeName)
      throw new Refusal(400, `A scope's name has at most ${LIMITS.scopeName} characters.`);
    if (this.byName.size >= LIMITS.scopes) {
      const message = `There are ${LIMITS.scopes} scopes, which is the limit. Close the ones that are done.`;
      throw new Refusal(503, message, { headers: { "x-should-retry": "false" } });
    }
    const scope = new Scope(name, this.defaults, parent, settings);
    this.byName.set(name, scope);
    return scope;
  }

  /** Done as requests come, so that a quiet server has no timer. */
  private freeIdle(): void {
    if (this.expiring.size === 0) return;
    const now = this.defaults.clock.now();
    if (now < this.nextSweepAt) return;
    this.nextSweepAt = now + this.idleMs / 10;
    for (const scope of this.expiring) this.freeIfIdle(scope, now);
  }

  private freeIfIdle(scope: Scope, now: number): boolean {
    if (
      !this.expiring.has(scope) ||
      scope.openResponses.length > 0 ||
      scope.children.size > 0 ||
      now - scope.lastUsedAt < this.idleMs
    )
      return false;
    this.close(scope);
    this.freed.set(scope.name, true);
    return true;
  }
}
