import type { Format } from "../protocols/index.js";
import type { When } from "../scopes/conditions.js";
import type { Aim } from "../scopes/fault-queue.js";
import type { FaultInput, RuleInput, RuleReply } from "../scopes/rule.js";
import type { ScopeSettings } from "../scopes/settings.js";
import type { SweepOptions } from "../sweep/options.js";
import type { SweepReport } from "../sweep/report.js";
import type { Interception } from "./intercept/intercept.js";
import type { LoggedRequest } from "./logged-request.js";

/** A built-in provider, one from the config, or one that has cassettes. */
export type ProviderName = string;

export interface ScopeOptions extends ScopeSettings {
  /** Its name in URLs, and by default its cassette folder. Default: one is made up. */
  readonly name?: string;
}

export interface RemoteScopeOptions extends ScopeOptions {
  /** A test's file and title, as steps of a path. Its cassette folder is named after them. Default: none. */
  readonly test?: readonly string[];
}

export interface CloseOptions {
  /**
   * Whether the scope's test passed. Only then are its cassettes updated, or cleared of old takes.
   * Default: the scope above decides.
   */
  readonly passed?: boolean;
}

type Reach = "local" | "remote";
/** What the server answers: at once in this process, and as a promise from another. */
type Answered<Where extends Reach, Value> = Where extends "local" ? Value : Promise<Value>;
/** A change gives the scope back in this process, so that calls can be chained. */
type Changed<Where extends Reach, Self> = Where extends "local" ? Self : Promise<void>;
type ScopeIn<Where extends Reach> = Where extends "local" ? TapeScope : RemoteScope;

/** One test's own rules, settings, take positions, rate windows and request log. */
export interface AnyScope<Where extends Reach> extends AsyncDisposable {
  /** Its name, for the header `x-tokentape-scope`. The server's own is "". */
  readonly name: string;
  /** The root of this scope. */
  readonly url: string;
  /** `TOKENTAPE_URL`, and each provider's `<NAME>_BASE_URL` and placeholder key, for a child process. */
  readonly env: Record<string, string>;
  /** This scope's log as it stands, oldest first. */
  readonly requests: Answered<Where, LoggedRequest[]>;

  /** What to give an SDK. For Anthropic's SDK on another provider, give the format `"messages"`. */
  baseURL(provider: ProviderName, format?: Format): string;

  /** Answers every request with this reply. */
  reply(reply: RuleReply): Changed<Where, this>;
  /** Answers the requests that match with this reply. */
  reply(when: When, reply: RuleReply): Changed<Where, this>;

  /** Answers the next requests with these replies: each once, in order. */
  script(steps: readonly RuleReply[]): Changed<Where, this>;
  /** Answers the next requests that match with these replies: each once, in order. */
  script(when: When, steps: readonly RuleReply[]): Changed<Where, this>;

  /** Injects this into the next request only, or the next that matches. Calls queue up, one request each. */
  fail(fault: FaultInput | readonly FaultInput[], when?: When | Aim): Changed<Where, this>;

  /** Adds a rule in its long form, which can have faults, a count and a chance. */
  rule(rule: RuleInput): Changed<Where, this>;

  /** Changes settings for this scope, and the scopes below it. */
  configure(settings: ScopeSettings): Changed<Where, this>;

  /** Answers this process's own requests to providers' hosts, by `fetch` or `node:http`, until this scope closes. */
  intercept(): Interception;

  /** Resolves as the next request arrives. From another process, that is the first one that you have not been given. */
  nextRequest(): Promise<LoggedRequest>;

  /** Throws if a request missed, a fault never struck or a step went unused, here or in a scope below. */
  verify(): Answered<Where, void>;

  /**
   * Runs `subject` under every kind of fault, each time in a fresh scope below this one, and reports
   * where it hung or returned a wrong result with no error. It never goes live.
   */
  sweep<Result>(
    subject: (scope: ScopeIn<Where>, signal: AbortSignal) => Result | Promise<Result>,
    options?: SweepOptions<Result>,
  ): Promise<SweepReport<Result>>;

  /** Clears rules, settings, take positions, rate windows and the log, back to how the scope began. */
  reset(): Answered<Where, void>;

  /** A fresh scope below this one. It has this one's rules and settings, and its own state. Text is its name. */
  scope(
    options?: (Where extends "local" ? ScopeOptions : RemoteScopeOptions) | string,
  ): Answered<Where, ScopeIn<Where>>;

  /** Ends open streams at once, and frees the scope. A server in another process is left running. */
  close(options?: CloseOptions): Promise<void>;
}

/** A scope on a server in this process. */
export interface TapeScope extends AnyScope<"local"> {}

/** A scope on a server in another process. Conditions and replies have to be data, and not functions. */
export interface RemoteScope extends AnyScope<"remote"> {}
