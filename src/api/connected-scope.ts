import type { ScopeDescription } from "../control/scope-description.js";
import type { RequestRecord } from "../log/record.js";
import type { Format } from "../protocols/index.js";
import type { When } from "../scopes/conditions.js";
import type { Aim } from "../scopes/fault-queue.js";
import type { FaultInput, RuleInput } from "../scopes/rule.js";
import type { ScopeSettings } from "../scopes/settings.js";
import type { Verdict } from "../scopes/verdict.js";
import type { Notes } from "../summary/notes.js";
import { RunFile } from "../summary/run-file.js";
import { TapeError } from "../support/errors.js";
import type { SweepOptions } from "../sweep/options.js";
import type { SweepReport } from "../sweep/report.js";
import { ControlClient } from "./control-client.js";
import { runAs, sweepRun } from "./intercept/callers.js";
import { type Interception, intercept } from "./intercept/intercept.js";
import type { LoggedRequest } from "./logged-request.js";
import { ruleOf, type ShortForm } from "./short-forms.js";
import type { CloseOptions, ProviderName, RemoteScope, RemoteScopeOptions } from "./tape-scope.js";

function reported({ misses, updates, ...verdict }: Verdict & Notes): Verdict {
  if (misses || updates) RunFile.around()?.add({ misses, updates });
  return verdict;
}

export class ConnectedScope implements RemoteScope {
  readonly name: string;
  readonly url: string;
  readonly env: Record<string, string>;
  private readonly closing = new AbortController();
  private lastSeenId = 0;
  private finalVerdict: Promise<Verdict> | undefined;

  constructor(
    private readonly control: ControlClient,
    private description: ScopeDescription,
  ) {
    ({ name: this.name, url: this.url, env: this.env } = description);
  }

  baseURL(provider: ProviderName, format?: Format): string {
    const { baseURLs } = this.description;
    const urls = Object.hasOwn(baseURLs, provider) ? baseURLs[provider] : undefined;
    if (!urls)
      throw new TapeError(`unknown provider "${provider}"; there are ${Object.keys(baseURLs).join(", ")}`);
    const url = urls[format ?? "default"];
    if (!url) throw new TapeError(`${provider} has no ${format} endpoint`);
    return url;
  }

  reply(...given: ShortForm<"reply">): Promise<void> {
    return this.rule(ruleOf("reply", given));
  }

  script(...given: ShortForm<"script">): Promise<void> {
    return this.rule(ruleOf("script", given));
  }

  async fail(fault: FaultInput | readonly FaultInput[], when?: When | Aim): Promise<void> {
    await this.control.call("POST", "faults", { fault, when });
  }

  async rule(rule: RuleInput): Promise<void> {
    await this.control.call("POST", "rules", rule);
  }

  intercept(): Interception {
    const { url, control, closing } = this;
    return intercept({
      url,
      token: control.token,
      rules: () => this.description.hostRules,
      signal: closing.signal,
    });
  }

  async configure(settings: ScopeSettings): Promise<void> {
    await this.change("PATCH", "settings", settings);
  }

  get requests(): Promise<LoggedRequest[]> {
    return this.control
      .call<RequestRecord[]>("GET", "requests")
      .then((all) => all.map((one) => this.logged(one)));
  }

  async nextRequest(): Promise<LoggedRequest> {
    return this.waitFor(`requests/next?after=${this.lastSeenId}`);
  }

  async verify(): Promise<void> {
    const { ok, problems } = await (this.finalVerdict ?? this.control.call<Verdict>("GET", "verdict"));
    if (!ok) throw new TapeError(problems.join("\n"));
  }

  async sweep<Result>(
    subject: (scope: RemoteScope, signal: AbortSignal) => Result | Promise<Result>,
    options: SweepOptions<Result> = {},
  ): Promise<SweepReport<Result>> {
    const { sweepRemotely } = await import("./remote-sweep.js");
    const run = (description: ScopeDescription, signal: AbortSignal): Result | Promise<Result> => {
      const scope = this.below(description);
      signal.addEventListener("abort", () => scope.closing.abort());
      return runAs(sweepRun(), () => subject(scope, signal));
    };
    return sweepRemotely(this.control, run, options);
  }

  reset(): Promise<void> {
    return this.change("POST", "reset");
  }

  async scope(options: RemoteScopeOptions | string = {}): Promise<RemoteScope> {
    const given = typeof options === "string" ? { name: options } : options;
    return this.below(await this.control.call<ScopeDescription>("POST", "scopes", given));
  }

  async close({ passed }: CloseOptions = {}): Promise<void> {
    const path =
      passed === undefined ? "scope" : `scope?passed=${passed}&summary=${RunFile.around() !== undefined}`;
    if (this.name !== "")
      this.finalVerdict ??= this.control.call<Verdict & Notes>("DELETE", path).then(reported);
    // Before any await, so that an interception ends for the code that is closing it.
    this.closing.abort();
    await this.finalVerdict;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private below(description: ScopeDescription): ConnectedScope {
    return new ConnectedScope(new ControlClient(description.url, this.control.token), description);
  }

  /** Settings decide the base URLs, and which hosts are refused. */
  private async change(method: string, path: string, body?: unknown): Promise<void> {
    await this.control.call(method, path, body);
    this.description = await this.control.call("GET", "scope");
  }

  private waitFor(path: string): Promise<LoggedRequest> {
    const { signal } = this.closing;
    return new Promise((resolve, reject) => {
      this.control.callNow<RequestRecord>("GET", path, undefined, signal).then(
        (record) => resolve(this.logged(record)),
        // As in the library, a wait that outlives its scope just never ends.
        (error: unknown) => signal.aborted || reject(error),
      );
    });
  }

  private logged(record: RequestRecord): LoggedRequest {
    this.lastSeenId = Math.max(this.lastSeenId, record.id);
    const get = async (): Promise<LoggedRequest> =>
      record.outcome === "streaming"
        ? this.waitFor(`requests/${record.id}/ended`)
        : (record as LoggedRequest);
    return Object.defineProperty(record as LoggedRequest, "ended", { get });
  }
}
