import * as z from "zod";
import { scopePath } from "../ingress/route.js";
import type { LogEntry } from "../log/log-entry.js";
import { FORMATS, type Format } from "../protocols/index.js";
import { basePathOf } from "../providers/index.js";
import type { Redactor } from "../redaction/redactor.js";
import type { When } from "../scopes/conditions.js";
import type { Aim } from "../scopes/fault-queue.js";
import { type FaultInput, parseRule, type RuleInput } from "../scopes/rule.js";
import type { Scope } from "../scopes/scope.js";
import { type ScopeSettings, scopeSettingsSchema } from "../scopes/settings.js";
import { verdictOf } from "../scopes/verdict.js";
import { appEnvironment } from "../server/app-environment.js";
import type { TapeServer } from "../server/server.js";
import { TapeError } from "../support/errors.js";
import { validate } from "../support/validate.js";
import type { Subject } from "../sweep/attempt.js";
import type { SweepOptions } from "../sweep/options.js";
import type { SweepReport } from "../sweep/report.js";
import { runAs, sweepRun } from "./intercept/callers.js";
import { type Interception, intercept } from "./intercept/intercept.js";
import { type LoggedRequest, viewOf } from "./logged-request.js";
import { ruleOf, type ShortForm } from "./short-forms.js";
import type { CloseOptions, ProviderName, ScopeOptions, TapeScope } from "./tape-scope.js";

export class LocalScope implements TapeScope {
  readonly name: string;
  readonly url: string;

  constructor(
    protected readonly server: TapeServer,
    readonly state: Scope,
    protected readonly environment: NodeJS.ProcessEnv,
  ) {
    this.name = state.name;
    this.url = server.url + scopePath(state.name);
  }

  baseURL(provider: ProviderName, format?: Format): string {
    this.state.checkProvider(provider, "baseURL");
    const checked = format && validate(z.enum(FORMATS), format, "baseURL: format");
    return this.url + basePathOf(this.state.profile(provider), checked);
  }

  get env(): Record<string, string> {
    return appEnvironment(this.server, this.state, this.environment);
  }

  reply(...given: ShortForm<"reply">): this {
    return this.rule(ruleOf("reply", given));
  }

  script(...given: ShortForm<"script">): this {
    return this.rule(ruleOf("script", given));
  }

  fail(fault: FaultInput | readonly FaultInput[], when?: When | Aim): this {
    this.state.faults.add(fault, when, "fail");
    return this;
  }

  rule(rule: RuleInput): this {
    const parsed = parseRule(rule, "rule");
    this.state.addRules([[parsed, "rule"]]);
    return this;
  }

  intercept(): Interception {
    const { url, state, server } = this;
    return intercept({
      url,
      token: server.requiredToken,
      rules: () => server.fixedHosts.rulesFor(state),
      signal: state.closed,
    });
  }

  configure(settings: ScopeSettings): this {
    this.state.configure(validate(scopeSettingsSchema(), settings, "settings"));
    return this;
  }

  get requests(): LoggedRequest[] {
    return [...this.state.entries].map(viewOf);
  }

  nextRequest(): Promise<LoggedRequest> {
    return new Promise((resolve) => {
      const listener = (entry: LogEntry): void => {
        this.state.listeners.delete(listener);
        resolve(viewOf(entry));
      };
      this.state.listeners.add(listener);
    });
  }

  verify(): void {
    const { ok, problems } = verdictOf(this.state, (text) => this.redactor.text(text));
    if (!ok) throw new TapeError(problems.join("\n"));
  }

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
      runAs(sweepRun(), () => subject(new LocalScope(server, scope, environment), signal));
    const runner = { ready: (): Subject<Result> => run, wording: IN_CODE.javascript };
    return withBaseline(options, () => sweep({ parent: state, services: server.services }, runner, options));
  }

  reset(): void {
    this.state.reset();
  }

  scope(options: ScopeOptions | string = {}): LocalScope {
    const { name, ...settings } = typeof options === "string" ? { name: options } : options;
    const checked = validate(scopeSettingsSchema(), settings, "scope");
    const state = this.server.services.scopes.hold(this.state, checked, name);
    return new LocalScope(this.server, state, this.environment);
  }

  async close({ passed }: CloseOptions = {}): Promise<void> {
    const { scopes, notes } = this.server.services;
    if (passed === undefined) return scopes.close(this.state);
    await scopes.finish(this.state, passed);
    if (this.state.misses.length > 0) notes.add({ misses: this.state.misses });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  get redactor(): Redactor {
    return this.server.services.redactor;
  }
}
