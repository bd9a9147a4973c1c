import { Yallist } from "yallist";
import type { Clock } from "../core/clock.js";
import type { LogEntry } from "../log/log-entry.js";
import { type RequestLog, ScopeLog } from "../log/request-log.js";
import type { BehaviourOverride } from "../providers/behaviour.js";
import { genericProfile } from "../providers/generic.js";
import { overrideProfile } from "../providers/index.js";
import type { Profile } from "../providers/profile.js";
import type { Resource, SourceScope } from "../sources/source.js";
import { RateLimiter } from "./rate-limiter.js";
import type { Rule } from "./rule.js";
import { Rulebook } from "./rulebook.js";
import { mergeSettings, type ScopeSettings, type Settings } from "./settings.js";

/** What the server was started with. Every scope rests on it. */
export interface ServerDefaults {
  readonly settings: Settings;
  readonly profiles: ReadonlyMap<string, Profile>;
  readonly rules: readonly Rule[];
  readonly clock: Clock;
  readonly log: RequestLog;
}

const PROBLEMS_KEPT = 50;

/** One test's own rules, settings, cassette folder, take positions, rate windows and request log. */
export class Scope implements SourceScope {
  readonly entries = new ScopeLog();

  readonly children = new Set<Scope>();
  /** Called as each request arrives. */
  readonly listeners = new Set<(entry: LogEntry) => void>();
  readonly openResponses = new Yallist<{ cutOff(): void }>();
  rules!: Rulebook;

  /** What should fail a test though the app may have swallowed it: misses, and faults that never struck. */
  problems!: string[];
  /** A scope that may not go live replays even while the server records. */
  mayGoLive: boolean;
  lastUsedAt: number;
  private own!: ScopeSettings;
  private overrides!: Map<string, BehaviourOverride>;
  private knownSettings: Settings | undefined;
  private knownProfiles = new Map<string, Profile>();
  private knownLimiter: RateLimiter | undefined;
  private readonly resources = new Map<unknown, Resource>();

  constructor(
    readonly name: string,
    private readonly defaults: ServerDefaults,
    readonly parent?: Scope,
    private readonly initial: ScopeSettings = {},
  ) {
    parent?.children.add(this);
    this.mayGoLive = parent?.mayGoLive ?? true;
    this.lastUsedAt = defaults.clock.now();
    this.reset();
  }

  /** Back to how it began. */
  reset(): void {
    this.rules = new Rulebook(() => this.parent?.rules);
    if (!this.parent) for (const rule of this.defaults.rules) this.rules.add(rule);
    this.freeResources();
    this.problems = [];
    this.knownLimiter = undefined;
    this.own = {};
    this.overrides = new Map();
    this.defaults.log.clear(this.entries);
    this.configure(this.initial);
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

  get limiter(): RateLimiter {
    this.knownLimiter ??= new RateLimiter(this.defaults.clock);
    return this.knownLimiter;
  }

  resource<Kept extends Resource>(kind: new () => Kept): Kept {
    if (!this.resources.has(kind)) this.resources.set(kind, new kind());
    return this.resources.get(kind) as Kept;
  }

  freeResources(): void {
    for (const resource of this.resources.values()) resource.close?.();
    this.resources.clear();
  }

  report(problem: string): void {
    if (this.problems.length < PROBLEMS_KEPT) this.problems.push(problem);
  }

  private forgetDerived(): void {
    this.knownSettings = undefined;
    this.knownProfiles.clear();
    for (const child of this.children) child.forgetDerived();
  }
}
