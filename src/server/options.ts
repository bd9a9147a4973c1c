import * as z from "zod";
import type { Clock } from "../core/clock.js";
import { parseFaults } from "../faults/index.js";
import { matchSchema } from "../matching/matcher.js";
import { providerConfigSchema, providerNameSchema, upstreamSchema } from "../providers/index.js";
import { redactSchema } from "../redaction/redactor.js";
import {
  type FaultInput,
  parseRule,
  type Rule,
  type RuleInput,
  ruleSchema,
  writtenFaultsSchema,
} from "../scopes/rule.js";
import { COMMON_SETTINGS } from "../scopes/settings.js";
import { lazy } from "../support/lazy.js";
import { type InCode, type ObjectOf, objectOf, validate } from "../support/validate.js";

export const DEFAULT_PORT = 8273;

const SERVER_SETTINGS = {
  ...COMMON_SETTINGS,
  $schema: () => z.string().describe("Where an editor finds this file's schema. Default: none."),
  cassettes: () =>
    z
      .string()
      .min(1)
      .describe(
        "The cassette folder. In a config file, relative to that file. Default: ./cassettes from the command, and none from the library.",
      ),
  port: () =>
    z
      .int()
      .min(0)
      .max(65_535)
      .describe(
        `The port to listen on. 0 takes any free one. Default: ${DEFAULT_PORT} from the command, and 0 from the library.`,
      ),
  host: () => z.string().min(1).describe("The address to listen on. Default: 127.0.0.1."),
  quiet: () => z.boolean().describe("Whether to leave out the line for each request. Default: false."),
  upstream: () =>
    upstreamSchema().describe(
      "Where record sends its one provider's requests. Default: the provider's real host.",
    ),
  overwrite: () =>
    z
      .boolean()
      .describe(
        "Whether record asks again for requests that have a cassette, and replaces their takes. An error or a broken stream never replaces a good take. Default: false.",
      ),
  match: () =>
    matchSchema().describe(
      "What counts when a request is matched with a cassette. Default: all that it means.",
    ),
  redact: redactSchema,
  providers: () =>
    z
      .record(providerNameSchema, providerConfigSchema())
      .describe(
        "Changes to built-in providers, and new ones, by name. routes, dialect, modes and continuous merge with the provider's own, other values replace them, and null turns one off. Default: none.",
      ),
  allowOrigins: () =>
    z.array(z.url()).describe("Origins beyond localhost whose pages may call the server. Default: none."),
  proxy: () =>
    z
      .boolean()
      .describe(
        "Whether to be an HTTPS proxy too, for apps whose hosts are fixed. A command then gets HTTPS_PROXY, and the run's certificate in SSL_CERT_FILE, NODE_EXTRA_CA_CERTS and the like. The proxy's user name may name a scope, as tokentape-scope-NAME. Default: false.",
      ),
  redis: () =>
    z
      .url({ protocol: /^rediss?$/, hostname: /./, error: "must be a URL such as redis://127.0.0.1:6379" })
      .describe(
        "The Redis through which replicas share their rate limits, as redis://[[user]:password@]host[:port][/database], or rediss:// for TLS. It holds only counts, under hashed keys that begin with tokentape: and expire. Default: none.",
      ),
  scopeIdleMs: () => z.number().positive().describe("How long an unused scope lasts. Default: 30 minutes."),
};

export function serverSchema(): ObjectOf<typeof SERVER_SETTINGS> {
  return objectOf(SERVER_SETTINGS);
}

/** A config file. */
export function configSchema(): z.ZodType {
  return serverSchema().extend(rulesAndFaultsSchema().shape).meta({ title: "tokentape config" });
}

export const rulesAndFaultsSchema = lazy(() =>
  z.object({
    rules: z.array(ruleSchema()).optional().describe("Rules that hold in every scope. Default: none."),
    faults: writtenFaultsSchema().optional().describe("Faults to inject into every request. Default: none."),
  }),
);

/** `rules` and `faults` have parsers of their own, which know their short forms. */
const CONFIG_FIELDS = { ...SERVER_SETTINGS, rules: () => z.array(z.unknown()), faults: () => z.unknown() };

type ServerSettings = z.input<ReturnType<typeof serverSchema>>;
type RulesAndFaults = z.input<ReturnType<typeof rulesAndFaultsSchema>>;

export type ConfigInput = Omit<ServerSettings, "$schema"> &
  InCode<RulesAndFaults, { rules: readonly RuleInput[]; faults: readonly FaultInput[] }>;

export interface Config extends z.output<ReturnType<typeof serverSchema>> {
  readonly rules: readonly Rule[];
}

/** All that a server is started with. */
export interface ServerOptions extends Config {
  /** The providers to forward to. A config file cannot set it, so that only asking to record spends money. */
  readonly record?: readonly string[] | undefined;
  readonly clock?: Clock | undefined;
  readonly environment: NodeJS.ProcessEnv;
  /** Told of anything that a person should know, such as a take that was not stored. */
  readonly notify: (message: string) => void;
}

export function parseConfig(input: unknown, subject: string): Config {
  const { rules = [], faults, ...settings } = validate(objectOf(CONFIG_FIELDS, input), input, subject);
  const parsed = rules.map((rule, index) => parseRule(rule, `${subject}: rules[${index}]`));
  if (faults !== undefined) parsed.push({ faults: parseFaults(faults, `${subject}: faults`) });
  return { ...settings, rules: parsed };
}

/** Later ones win. Rules, providers and the patterns to redact add up. */
export function mergeConfigs(...configs: readonly Partial<Config>[]): Config {
  const given = configs
    .flatMap((config) => Object.entries(config))
    .filter(([, value]) => value !== undefined);
  const providers: NonNullable<Config["providers"]> = {};
  for (const [name, provider] of configs.flatMap((config) => Object.entries(config.providers ?? {}))) {
    providers[name] = { ...providers[name], ...provider };
  }
  return {
    ...Object.fromEntries(given),
    providers,
    rules: configs.flatMap(({ rules = [] }) => rules),
    redact: configs.flatMap(({ redact = [] }) => redact),
  };
}
