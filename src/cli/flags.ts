import type { Command } from "commander";
import { parseFaults } from "../faults/index.js";
import { findConfigFile, loadConfigFile } from "../server/config-file.js";
import { type Config, DEFAULT_PORT, mergeConfigs, parseConfig } from "../server/options.js";
import { messageOf, TapeError } from "../support/errors.js";

export interface Flags {
  readonly cassettes?: string;
  readonly config?: string;
  readonly port?: string;
  readonly host?: string;
  readonly speed?: string;
  readonly strict?: boolean;
  readonly proxy?: boolean;
  readonly redis?: string;
  readonly fault?: string[];
  readonly seed?: string;
  readonly quiet?: boolean;
  readonly upstream?: string;
  readonly overwrite?: boolean;
  readonly keepFailures?: boolean;
}

export function withFolderFlags(command: Command): Command {
  return command
    .option("--cassettes <DIR>", "the cassette folder (default: ./cassettes)")
    .option(
      "--config <FILE>",
      "the config file, over which flags win (default: tokentape.config.json or .yaml)",
    );
}

/** The defaults are only shown in the help: a config file comes before them. */
export function withServeFlags(command: Command, { port = `${DEFAULT_PORT}`, speed = "1" } = {}): Command {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return withFolderFlags(command)
    .option("--port <N>", `the port, or 0 for any free one (default: ${port})`)
    .option("--host <H>", "the address to bind (default: 127.0.0.1)")
    .option("--speed <N|max>", `1 is recorded time, max is no waiting (default: ${speed})`)
    .option("--strict", "answer 404 where there is no rule or cassette")
    .option("--proxy", "also be an HTTPS proxy, for apps whose hosts are fixed")
    .option("--redis <URL>", "share rate limits with other replicas through this Redis")
    .option("--fault <FAULT>", "inject a fault, by type or as JSON, into every request; repeatable", collect)
    .option("--seed <N>", "seeds generated answers and the chance of rules (default: 0)")
    .option("--quiet", "print no line for each request");
}

/** Text that is not a number is left for the schema to refuse. */
function numberIn(text: string | undefined): number | string | undefined {
  return text?.trim() && !Number.isNaN(Number(text)) ? Number(text) : text;
}

/** The config file, with the flags on top. */
export async function configFrom(flags: Flags): Promise<Config & { readonly cassettes: string }> {
  const { cassettes, host, strict, proxy, redis, quiet, upstream, overwrite, keepFailures } = flags;
  const numbers = { port: numberIn(flags.port), speed: numberIn(flags.speed), seed: numberIn(flags.seed) };
  const given = Object.entries({
    cassettes,
    host,
    strict,
    proxy,
    redis,
    quiet,
    upstream,
    overwrite,
    keepFailures,
    ...numbers,
  });
  const config = mergeConfigs(
    await loadConfigFile(flags.config ?? findConfigFile()),
    ...given.flatMap(([name, value]) => (value === undefined ? [] : [parseFlag(name, value)])),
    { rules: flags.fault?.map((fault) => ({ faults: parseFaults(fault, "--fault") })) },
  );
  return { cassettes: "cassettes", ...config };
}

function parseFlag(name: string, value: unknown): Config {
  try {
    return parseConfig({ [name]: value }, "");
  } catch (error) {
    throw new TapeError(`--${messageOf(error)}`);
  }
}
