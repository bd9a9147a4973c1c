import type * as ioredis from "ioredis";
import { codeOf, messageOf, TapeError } from "../../support/errors.js";
import { loadLibrary } from "../../support/libraries.js";
import { asOwnTraffic } from "../../support/own-traffic.js";
import { SCRIPTS, type ScriptName } from "./scripts.js";

const TIMEOUT_MS = 3000;
const RECONNECT_MS = 250;
const CLOSED = "the connection was closed";

type Arguments = readonly (string | number)[];
type ScriptCommands = Record<ScriptName, (keyCount: number, words: Arguments) => Promise<unknown>>;

/** Runs our scripts on a Redis, reconnects for ever, and says when it is lost and when it is back. */
export class RedisConnection {
  private readonly client: ioredis.Redis & ScriptCommands;
  /** Without the URL's user and password. */
  private readonly label: string;
  private lastError: unknown;
  private state: "idle" | "up" | "down" = "idle";

  constructor(url: string, notify: (message: string) => void, onReturn: () => void) {
    const { Redis } = loadLibrary("ioredis") as typeof ioredis;
    this.label = `Redis at ${new URL(url).host}`;
    this.client = new Redis(url, {
      lazyConnect: true,
      connectTimeout: TIMEOUT_MS,
      commandTimeout: TIMEOUT_MS,
      socketTimeout: TIMEOUT_MS,
      disconnectTimeout: 0,
      retryStrategy: () => RECONNECT_MS,
      maxRetriesPerRequest: null,
      // A script whose answer was lost may have run, and would count twice.
      autoResendUnfulfilledCommands: false,
      scripts: Object.fromEntries(Object.entries(SCRIPTS).map(([name, lua]) => [name, { lua }])),
    }) as ioredis.Redis & ScriptCommands;
    this.client.on("error", (error) => {
      this.lastError = error;
    });
    this.client.on("close", () => {
      if (this.state !== "up") return;
      this.state = "down";
      notify(`${this.explain(this.lastError)}. Requests under a rate limit fail until it is back.`);
    });
    this.client.on("ready", () => {
      if (this.state !== "down") return;
      this.state = "up";
      this.lastError = undefined;
      notify(`${this.label} is back.`);
      onReturn();
    });
  }

  get isUp(): boolean {
    return this.state === "up";
  }

  async open(): Promise<void> {
    try {
      await asOwnTraffic(() => this.client.connect());
      // A database that does not exist is reported only as an event.
      if (this.lastError) throw this.lastError;
    } catch (error) {
      throw new TapeError(this.explain(this.lastError ?? error));
    }
    this.state = "up";
  }

  /** Fails at once while Redis is down. */
  async run(script: ScriptName, keys: Arguments, values: Arguments = []): Promise<unknown> {
    if (!this.isUp) throw new Error(this.explain(this.lastError));
    return this.client[script](keys.length, [...keys, ...values]).catch((error: unknown) => {
      throw new Error(this.explain(error));
    });
  }

  /** For a script that no one waits for. While Redis is down, it is kept until Redis is back. */
  send(script: ScriptName, keys: Arguments, values: Arguments): void {
    this.client[script](keys.length, [...keys, ...values]).catch(() => {});
  }

  /** Lets what has been sent arrive first. */
  async close(): Promise<void> {
    const { isUp } = this;
    this.state = "idle";
    if (isUp) await this.client.quit().catch(() => {});
    this.client.disconnect();
  }

  private explain(error: unknown = CLOSED): string {
    const { password } = this.client.options;
    const cause = messageOf(error) || codeOf(error) || CLOSED;
    // Redis quotes the arguments of a command that it does not know.
    const shown = password ? cause.replaceAll(password, "…") : cause;
    return `${this.label} is unavailable (${shown})`;
  }
}
