import * as z from "zod";
import { TapeError } from "../core/errors.js";
import { validate } from "../core/validate.js";
import { providerNames } from "../exchange/services.js";
import { scopePath } from "../ingress/route.js";
import type { LogEntry } from "../log/log-entry.js";
import { FORMATS, type Format } from "../protocols/index.js";
import { basePathOf } from "../providers/index.js";
import type { Redactor } from "../redaction/redactor.js";
import type { When } from "../scopes/conditions.js";
import type { Aim } from "../scopes/fault-queue.js";
import { type FaultInput, parseRule, type RuleInput, type RuleReply } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import { type ScopeSettings, scopeSettingsSchema } from "../scopes/settings.js";
import { verdictOf } from "../scopes/verdict.js";
import { appEnvironment } from "../server/app-environment.js";
import type { TapeServer } from "../server/server.js";
import type { Subject } from "../sweep/attempt.js";
import type { SweepOptions } from "../sweep/options.js";
import type { SweepReport } from "../sweep/report.js";
import { type Interception, intercept } from "./intercept/intercept.js";
import { type LoggedRequest, viewOf } from "./logged-request.js";

export type ProviderName = string;

export interface ScopeOptions extends ScopeSettings {
  /** Its name in URLs, and by default its cassette folder. Left out, one is made up. */
  readonly name?: string;
}

/** One test's own rules, settings, take positions, rate windows and request log. */
export class TapeScope {
  /** Its name, for `x-tokentape-scope`. The server's own is "". */
  readonly name: string;
  /** The root of this scope. */
  readonly url: string;

  /** @internal */
  constructor(
    /** @internal */
    protected readonly server: TapeServer,
    /** @internal */
    readonly state: Scope,
    /** @internal */
    protected readonly environment: NodeJS.ProcessEnv,
  ) {
    this.name = state.name;
    this.url = server.url + scopePath(state.name);
  }

  /** What to give an SDK. For Anthropic's SDK on another provider, give the format `"messages"`. */
  baseURL(provider: ProviderName, format?: Format): string {
    this.checkProvider(provider);
    const checked = format && validate(z.enum(FORMATS), format, "baseURL: format");
    return this.url + basePathOf(this.state.profile(provider), checked);
  }

  /** `TOKENTAPE_URL`, and each provider's `<NAME>_BASE_URL` and placeholder key, for a child process. */
  get env(): Record<string, string> {
    return appEnvironment(this.server, this.state, this.environment);
  }

  /** Answers every request, or those that match, with this reply. */
  reply(reply: RuleReply): this;
  reply(when: When, reply: RuleReply): this;
  reply(...given: [RuleReply] | [When, RuleReply]): this {
    return this.rule(given.length === 1 ? { reply: given[0] } : { when: given[0], reply: given[1] });
  }

  /** Answers the next requests, or the next that match, with these replies: each once, in order. */
  script(steps: readonly RuleReply[]): this;
  script(when: When, steps: readonly RuleReply[]): this;
  script(...given: [readonly RuleReply[]] | [When, readonly RuleReply[]]): this {
    return this.rule(given.length === 1 ? { script: given[0] } : { when: given[0], script: given[1] });
  }

  /** Injects this into the next request only, or the next that matches. Calls queue up, one request each. */
  fail(fault: FaultInput | readonly FaultInput[], when?: When | Aim): this {
    this.state.faults.add(fault, when, "fail");
    return this;
  }

  rule(rule: RuleInput): this {
    const parsed = parseRule(rule, "rule");
    if (typeof parsed.when === "object" && parsed.when.provider) this.checkProvider(parsed.when.provider);
    this.state.addRules([[parsed, "rule"]]);
    return this;
  }

  /** Answers this process's own requests to providers' hosts, by `fetch` or `node:http`, until this scope closes. */
  intercept(): Interception {
    const { url, state, server } = this;
    return intercept({
      url,
      token: server.requiredToken,
      rules: () => server.fixedHosts.rulesFor(state),
      signal: state.closed,
    });
  }

  /** Changes settings for this scope, and the scopes below it. */
  configure(settings: ScopeSettings): this {
    this.state.configure(validate(scopeSettingsSchema(), settings, "settings"));
    return this;
  }

  /** This scope's log, oldest first. */
  get requests(): LoggedRequest[] {
    return [...this.state.entries].map(viewOf);
  }

  /** Resolves as the next request arrives. */
  nextRequest(): Promise<LoggedRequest> {
    return new Promise((resolve) => {
      const listener = (entry: LogEntry): void => {
        this.state.listeners.delete(listener);
        resolve(viewOf(entry));
      };
      this.state.listeners.add(listener);
    });
  }

  /** Throws if a request missed, a fault never struck or a step went unused, here or in a scope below. */
  verify(): void {
    const { ok, problems } = verdictOf(this.state, (text) => this.redactor.text(text));
    if (!ok) throw new TapeError(problems.join("\n"));
  }

  /**
   * Runs `subject` under every kind of fault, each time in a fresh scope below this one, and reports
   * where it hung or returned a wrong result with no error. It never goes live.
   */
  async sweep<Result>(
    subject: (scope: TapeScope, signal: AbortSignal) => Result | Promise<Result>,
    options: SweepOptions<Result> = {},
  ): Promise<SweepReport<Result>> {
    if (typeof subject !== "function")
      throw new TapeError("sweep: give it a function, which is given a scope");
    const [{ sweep }, { withBaseline }, { IN_CODE }] = await Promise.all([
      import("../sweep/sweep.js"),
      import("../sweep/baseline.js"),
      import("../sweep/wording.js"),
    ]);
    const { server, state, environment } = this;
    const run: Subject<Result> = (scope, signal) =>
      subject(new TapeScope(server, scope, environment), signal);
    const runner = { ready: (): Subject<Result> => run, wording: IN_CODE.javascript };
    return withBaseline(options, () => sweep({ parent: state, services: server.services }, runner, options));
  }

  /** Clears rules, settings, take positions, rate windows and the log, back to how the scope began. */
  reset(): void {
    this.state.reset();
  }

  /** A fresh scope below this one. It has this one's rules and settings, and its own state. */
  scope(options: ScopeOptions | string = {}): TapeScope {
    const { name, ...settings } = typeof options === "string" ? { name: options } : options;
    const checked = validate(scopeSettingsSchema(), settings, "scope");
    const state = this.server.services.scopes.hold(this.state, checked, name);
    return new TapeScope(this.server, state, this.environment);
  }

  /** Ends open streams at once. */
  async close(): Promise<void> {
    this.server.services.scopes.close(this.state);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  get redactor(): Redactor {
    return this.server.services.redactor;
  }

  private checkProvider(provider: string): void {
    const { services } = this.server;
    if (services.profiles.has(provider)) return;
    const known = providerNames(services);
    if (!known.includes(provider))
      throw new TapeError(`unknown provider "${provider}"; there are ${known.join(", ")}`);
  }
}
