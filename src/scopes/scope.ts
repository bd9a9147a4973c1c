import { Yallist } from "yallist";
import type { CassetteStore } from "../cassettes/store.js";
import type { MissCause } from "../changes/miss-cause.js";
import type { Clock } from "../core/clock.js";
import type { LogEntry } from "../log/log-entry.js";
import { type RequestLog, ScopeLog } from "../log/request-log.js";
import type { BehaviourOverride } from "../providers/behaviour.js";
import { genericProfile } from "../providers/generic.js";
import { overrideProfile } from "../providers/index.js";
import type { Profile } from "../providers/profile.js";
import type { Resource, SourceScope } from "../sources/source.js";
import { TakePositions } from "../sources/take-positions.js";
import { TapeError } from "../support/errors.js";
import { FaultQueue } from "./fault-queue.js";
import type { Rule } from "./rule.js";
import { checkRule } from "./rule-check.js";
import { type ListedRule, Rulebook } from "./rulebook.js";
import { mergeSettings, type ScopeSettings, type Settings } from "./settings.js";
import { LocalWindows, type SharedWindows } from "./windows.js";

/** What the server was started with. Every scope rests on it. */
export interface ServerDefaults {
  readonly settings: Settings;
  readonly profiles: ReadonlyMap<string, Profile>;
  /** The providers that have cassettes. One needs no profile to be named in a rule. */
  readonly recordedProviders: () => Iterable<string>;
  /** The cassettes, unless a scope is there to change them. */
  readonly onlyReplayed: (mayRecord: boolean) => CassetteStore | undefined;
  readonly rules: readonly Rule[];
  readonly clock: Clock;
  readonly log: RequestLog;
  readonly sharedWindows?: SharedWindows | undefined;
}

const PROBLEMS_KEPT = 50;

/** One test's own rules, queued faults, settings, stored state, rate windows and request log. */
export class Scope implements SourceScope {
  readonly entries = new ScopeLog();

  readonly children = new Set<Scope>();
  /** Called as each request arrives. */
  readonly listeners = new Set<(entry: LogEntry) => void>();
  readonly openResponses = new Yallist<{ cutOff(): void }>();
  rules!: Rulebook;
  faults!: FaultQueue;

  /** What should fail a test though the app may have swallowed it: misses, and faults that never struck. */
  problems!: string[];
  /** The causes of the misses among them. */
  misses!: MissCause[];
  /** Set where its problems are no concern of the scope above, as in a sweep. */
  isJudgedApart = false;
  isClosed = false;
  hasPassed = false;
  hasFailed = false;
  /** For `exhaustive`: how many takes of each turn were begun before a reset, or in closed scopes below. */
  readonly reachedEarlier = new Map<string, number>();
  private ownFolder: string | undefined;
  /** On the root scope: what fails the run of a command, beside its misses. */
  readonly runFailures: string[] = [];
  /** What waits for its test to pass. A reset keeps it, since the test goes on. */
  readonly awaitingPass: (() => void | Promise<void>)[] = [];
  private closing: AbortController | undefined;
  lastUsedAt: number;
  private own!: ScopeSettings;
  private overrides!: Map<string, BehaviourOverride>;
  private knownSettings: Settings | undefined;
  private knownProfiles = new Map<string, Profile>();
  windows!: LocalWindows;
  private readonly kept = new Map<unknown, Resource>();

  constructor(
    readonly name: string,
    private readonly defaults: ServerDefaults,
    readonly parent?: Scope,
    private readonly initial: ScopeSettings = {},
  ) {
    parent?.children.add(this);

    this.lastUsedAt = defaults.clock.now();
    this.begin();
  }

  /** Back to how it began. Only windows shared with other replicas take time to clear, and that can fail. */
  reset(): Promise<void> | undefined {
    this.begin();
    const clearing = this.defaults.sharedWindows?.clear(this.name);
    // Not every caller waits, and the loss of Redis is told anyway.
    clearing?.catch(() => {});
    return clearing;
  }

  /** Leaves shared windows alone: other replicas may have met this scope already. */
  private begin(): void {
    this.rules = new Rulebook(() => this.parent?.rules);
    this.faults = new FaultQueue(
      () => this.parent?.faults,
      (name, subject) => this.checkProvider(name, subject),
    );
    this.freeResources();
    this.problems = [];
    this.misses = [];
    this.windows = new LocalWindows(this.defaults.clock);
    this.own = {};
    this.overrides = new Map();
    this.defaults.log.clear(this.entries);
    this.configure(this.initial);
    if (!this.parent) this.addRules(this.defaults.rules.map((rule, index) => [rule, `rules[${index}]`]));
  }

  /** Takes each rule with its name for an error. All are checked before any is added. */
  addRules(rules: readonly (readonly [Rule, string])[]): ListedRule[] {
    for (const [rule, subject] of rules) {
      const provider = typeof rule.when === "object" ? rule.when.provider : undefined;
      if (provider) this.checkProvider(provider, `${subject}: when.provider`);
      const profiles = (): Profile[] =>
        (provider ? [provider] : [...this.defaults.profiles.keys()]).map((name) => this.profile(name));
      checkRule(rule, profiles, subject);
    }
    return rules.map(([rule]) => this.rules.add(rule));
  }

  configure(change: ScopeSettings): void {
    this.own = mergeSettings(this.own, change);
    for (const [name, override] of Object.entries(change.providers ?? {})) {
      const earlier = this.overrides.get(name);
      this.overrides.set(name, {
        ...earlier,
        ...override,
        dialect: { ...earlier?.dialect, ...override.dialect },
      });
    }
    this.forgetDerived();
  }

  unset(name: keyof ScopeSettings): void {
    this.own = { ...this.own, [name]: undefined };
    if (name === "providers") this.overrides.clear();
    this.forgetDerived();
  }

  get settings(): Settings {
    this.knownSettings ??= mergeSettings(this.parent?.settings ?? this.defaults.settings, this.own);
    return this.knownSettings;
  }

  /** Any name has a profile, since any provider can have cassettes. */
  profile(name: string): Profile {
    const known = this.knownProfiles.get(name);
    if (known) return known;
    const base = this.parent?.profile(name) ?? this.defaults.profiles.get(name) ?? genericProfile(name);
    const override = this.overrides.get(name);
    if (!override) return base;
    const profile = overrideProfile(base, override);
    this.knownProfiles.set(name, profile);
    return profile;
  }

  /** Refuses a name that has no profile and no cassette, since it is most likely misspelt. */
  checkProvider(name: string, subject: string): void {
    const { profiles, recordedProviders } = this.defaults;
    if (profiles.has(name) || this.overridesProfile(name)) return;
    const known = new Set([...profiles.keys(), ...recordedProviders()]);
    if (!known.has(name))
      throw new TapeError(`${subject}: unknown provider "${name}"; there are ${[...known].join(", ")}`);
  }

  private overridesProfile(name: string): boolean {
    return this.overrides.has(name) || this.parent?.overridesProfile(name) === true;
  }

  resource<Kept extends Resource>(kind: new () => Kept): Kept {
    if (!this.kept.has(kind)) this.kept.set(kind, new kind());
    return this.kept.get(kind) as Kept;
  }

  get resources(): Resource[] {
    return [...this.kept.values()];
  }

  /** Set where `exhaustive` judges what this scope plays. */
  get judgedCassettes(): CassetteStore | undefined {
    return this.settings.exhaustive ? this.defaults.onlyReplayed(this.settings.record) : undefined;
  }

  private noteReached(turn: string, count: number): void {
    if (this.settings.exhaustive)
      this.reachedEarlier.set(turn, Math.max(count, this.reachedEarlier.get(turn) ?? 0));
    this.parent?.noteReached(turn, count);
  }

  private freeResources(): void {
    const positions = this.kept.get(TakePositions) as TakePositions | undefined;
    for (const [turn] of positions?.plays() ?? []) this.noteReached(turn, positions?.reached(turn) ?? 0);
    for (const resource of this.kept.values()) resource.close?.();
    this.kept.clear();
  }

  /** Aborts as the scope is closed. */
  get closed(): AbortSignal {
    this.closing ??= new AbortController();
    if (this.isClosed) this.closing.abort();
    return this.closing.signal;
  }

  markClosed(): void {
    this.freeResources();
    this.isClosed = true;
    this.closing?.abort();
  }

  failRun(problem: string): void {
    this.report(problem);
    let root: Scope = this;
    while (root.parent) root = root.parent;
    if (root.runFailures.length < PROBLEMS_KEPT) root.runFailures.push(problem);
  }

  /** Says that no other test uses its folder, so that what this one does not play there is out of date. */
  claimFolder(): void {
    this.ownFolder = this.settings.folder;
  }

  get folderOwner(): Scope | undefined {
    const { folder } = this.settings;
    let scope: Scope | undefined = this;
    while (scope && scope.ownFolder !== folder) scope = scope.parent;
    return scope;
  }

  onPass(action: () => void | Promise<void>): void {
    this.awaitingPass.push(action);
  }

  report(problem: string, cause?: MissCause): void {
    if (cause) this.noteMiss(cause);
    if (this.problems.length < PROBLEMS_KEPT) this.problems.push(problem);
  }

  noteMiss(cause: MissCause): void {
    if (this.misses.length < PROBLEMS_KEPT) this.misses.push(cause);
  }

  private forgetDerived(): void {
    this.knownSettings = undefined;
    this.knownProfiles.clear();
    for (const child of this.children) child.forgetDerived();
  }
}
