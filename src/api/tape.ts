import * as z from "zod";
import type { Clock } from "../core/clock.js";
import { printable } from "../core/printable.js";
import { validate } from "../core/validate.js";
import { loadConfigFile } from "../server/config-file.js";
import { type ConfigInput, mergeConfigs, parseConfig } from "../server/options.js";
import { type Handler, startServer } from "../server/server.js";
import { TapeScope } from "./tape-scope.js";

export interface TapeOptions extends ConfigInput {
  /** A config file to start from. The library reads none unless told. */
  readonly config?: string;
  /** The providers to forward to and record. */
  readonly record?: string | readonly string[];
  /** Where keys, proxy settings and the token are read. Default: `process.env`. */
  readonly env?: Record<string, string | undefined>;
  /** Replaces time, for pacing, rate windows and idle scopes. */
  readonly clock?: Clock;
}

/** A running server, and its root scope. */
export class Tape extends TapeScope {
  /** Serves the same fake from your own app or test: `app.use("/fake", tape.handler)`, `supertest(tape.handler)`. */
  get handler(): Handler {
    return this.server.handler;
  }

  /** Ends open streams at once, and finishes pending writes. Rejects if a take could not be written. */
  override close(): Promise<void> {
    return this.server.close();
  }
}

export async function openTape(options: TapeOptions): Promise<Tape> {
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
  return new Tape(server, server.services.scopes.root, environment);
}
