import * as z from "zod";
import { isUsableFolder } from "../cassettes/names.js";
import { paceSchema } from "../generator/pace.js";
import { matchSchema } from "../matching/matcher.js";
import { behaviourOverrideSchema, rateLimitSchema } from "../providers/behaviour.js";
import { providerNameSchema } from "../providers/index.js";
import { lazy } from "../support/lazy.js";
import { objectOf } from "../support/validate.js";

/** What the server sets, and each scope may change for itself. */
export const COMMON_SETTINGS = {
  speed: () =>
    z
      .union([z.number().positive(), z.literal("max")], { error: 'must be a number above 0, or "max"' })
      .describe(
        "How fast responses play: 1 is recorded time, 2 twice as fast, max no waiting. Default: max from the library, and 1 from the command.",
      ),
  strict: () =>
    z
      .boolean()
      .describe(
        "Whether a request with no rule or cassette is an error. Default: false, but true from the library if it is given cassettes.",
      ),
  seed: () => z.int().describe("Seeds generated answers, and the chance of rules. Default: 0."),
  pace: () =>
    paceSchema().describe(
      "The timing of generated and scripted answers. Default: as each of its fields says.",
    ),
  rateLimit: () =>
    rateLimitSchema()
      .nullable()
      .describe(
        "A limit for each key and provider, in place of the providers' own. null is no limit. Default: the providers' own.",
      ),
  exhaustive: () =>
    z
      .boolean()
      .describe(
        "Whether a test fails that leaves one of its takes unplayed, plays one more often than it was recorded, or plays another test's. Any test may play the cassettes at the top of the folder. It is not judged while it records or updates. Default: false.",
      ),
  keepFailures: () =>
    z
      .boolean()
      .describe(
        "Whether record stores passing failures too, such as a 429, a 5xx or a broken stream. Default: false.",
      ),
  allowHosts: () =>
    z
      .array(
        z
          .string()
          .regex(
            /^(?:[\w*.-]+|\[[\d:a-fA-F]+\])(?::\d+)?$/,
            "must be a host, such as example.com, *.example.com or example.com:8443",
          ),
      )
      .describe(
        "Hosts that the proxy and intercept() let through in a strict run. * stands for part of a name, and no port for every port. A scope's add to the server's. Default: none.",
      ),
};

/** Nothing here can name an upstream, or a file outside the cassette folder: it is also set over HTTP. */
export const scopeSettingsSchema = lazy(() =>
  objectOf(COMMON_SETTINGS).extend({
    folder: z
      .string()
      .refine(
        (folder) => folder === "" || folder.split("/").every(isUsableFolder),
        "must be a path inside the cassette folder, such as checkout/refunds",
      )
      .optional()
      .describe(
        "The subfolder that this scope records into, and looks in first. Default: its test's folder, or else one named after the scope.",
      ),
    record: z
      .boolean()
      .optional()
      .describe("With false, this scope never goes live, even while the server records. Default: true."),
    recordHint: z
      .string()
      .max(500)
      .optional()
      .describe(
        "How to record under this test runner, as a miss is to say it. {provider} is filled in. Default: the record command.",
      ),
    updateHint: z
      .strictObject({
        update: z.string().max(500).describe("For a changed setup."),
        wording: z.string().max(500).describe("For changed words."),
      })
      .optional()
      .describe(
        'How to update under this test runner, without and with new wording. Default: "run it with TOKENTAPE_UPDATE=1".',
      ),
    match: matchSchema()
      .optional()
      .describe("What counts when a request is matched with a cassette. Default: the server's."),
    providers: z
      .record(providerNameSchema, behaviourOverrideSchema())
      .optional()
      .describe("How providers behave in this scope, by name. Default: as on the server."),
  }),
);

export type ScopeSettings = z.infer<ReturnType<typeof scopeSettingsSchema>>;

export type Settings = Required<
  Omit<ScopeSettings, "providers" | "rateLimit" | "match" | "recordHint" | "updateHint">
> &
  Pick<ScopeSettings, "rateLimit" | "match" | "recordHint" | "updateHint">;

export const DEFAULT_SETTINGS: Settings = {
  speed: 1,
  strict: false,
  seed: 0,
  pace: {},
  folder: "",
  record: true,
  exhaustive: false,
  keepFailures: false,
  allowHosts: [],
};

export function mergeSettings<Base extends ScopeSettings>(base: Base, change: ScopeSettings): Base {
  const given = Object.entries(change).filter(([name, value]) => value !== undefined && name !== "providers");
  return {
    ...base,
    ...Object.fromEntries(given),
    pace: { ...base.pace, ...change.pace },
    ...(change.allowHosts && {
      allowHosts: [...new Set([...(base.allowHosts ?? []), ...change.allowHosts])],
    }),
    ...(change.match && { match: { ...base.match, ...change.match } }),
  };
}

/** What every wait is divided by. */
export function speedOf({ speed }: Settings): number {
  return speed === "max" ? Infinity : speed;
}
