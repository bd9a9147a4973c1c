import * as z from "zod";
import type { Clock } from "../core/clock.js";
import { loadConfigFile } from "../server/config-file.js";
import { type ConfigInput, mergeConfigs, parseConfig } from "../server/options.js";
import { type MountHandler, startServer } from "../server/server.js";
import { summarise } from "../summary/summary.js";
import { printable } from "../support/printable.js";
import { validate } from "../support/validate.js";
import { LocalScope } from "./local-scope.js";
import type { CloseOptions, TapeScope } from "./tape-scope.js";

export interface TapeOptions extends ConfigInput {
  /** A config file to start from. Default: none is read. */
  readonly config?: string;
  /** The providers to forward to and record. Default: none. */
  readonly record?: string | readonly string[];
  /** Where keys, proxy settings and the token are read. Default: `process.env`. */
  readonly env?: Record<string, string | undefined>;
  /** Replaces time, for pacing, rate windows and idle scopes. Default: real time. */
  readonly clock?: Clock;
}

/** A running server, and its root scope. */
export interface Tape extends TapeScope {
  /** Serves the same fake from your own app or test: `app.use("/fake", tape.handler)`, `supertest(tape.handler)`. */
  readonly handler: MountHandler;
  /** Ends open streams at once, and finishes pending writes. Rejects if a take could not be written. */
  close(options?: CloseOptions): Promise<void>;
}

export class LocalTape extends LocalScope implements Tape {
  get handler(): MountHandler {
    return this.server.handler;
  }

  override async close(options: CloseOptions = {}): Promise<void> {
    if (options.passed !== undefined) await super.close(options);
    await this.server.close().finally(() => {
      const lines = summarise([this.server.services.notes.take()]);
      if (lines.length > 0) console.warn(lines.join("\n"));
    });
  }
}

export async function openTape(options: TapeOptions): Promise<LocalTape> {
  const { config: file, record, env: environment = process.env, clock, ...given } = options;
  const config = mergeConfigs(await loadConfigFile(file), parseConfig(given, "startTape"));
  const server = await startServer({
    speed: "max",
    strict: config.cassettes !== undefined,
    ...config,
    // Tests run side by side, and a config file's port is meant for the command.
    port: given.port ?? 0,
    record: validate(z.array(z.string()), [record ?? []].flat(), "startTape: record"),
    clock,
    environment,
    notify: (message) => config.quiet || console.warn(`tokentape: ${printable(message)}`),
  });
  return new LocalTape(server, server.services.scopes.root, environment);
}
