import * as z from "zod";
import { isUsableFolder } from "../cassettes/names.js";
import { lazy } from "../core/lazy.js";
import { objectOf } from "../core/validate.js";
import { paceSchema } from "../generator/pace.js";
import { matchSchema } from "../matching/matcher.js";
import { behaviourOverrideSchema, rateLimitSchema } from "../providers/behaviour.js";
import { providerNameSchema } from "../providers/index.js";

/** What the server sets, and each scope may change for itself. */
export const COMMON_SETTINGS = {
  speed: () =>
    z
      .union([z.number().positive(), z.literal("max")], { error: 'must be a number above 0, or "max"' })
      .describe("1 is recorded time, 2 twice as fast, max no waiting."),
  strict: () => z.boolean().describe("Whether a request with no rule or cassette is an error."),
  seed: () => z.int().describe("Seeds generated answers, and the chance of rules."),
  pace: paceSchema,
  rateLimit: () => rateLimitSchema().nullable().describe("For each key and provider."),
};

/** Nothing here can name a host, or a file outside the cassette folder: it is also set over HTTP. */
export const scopeSettingsSchema = lazy(() =>
  objectOf(COMMON_SETTINGS).extend({
    folder: z
      .string()
      .refine(
        (folder) => folder === "" || folder.split("/").every(isUsableFolder),
        "must be a path inside the cassette folder, such as checkout/refunds",
      )
      .optional()
      .describe("The subfolder that this scope records into, and looks in first."),
    record: z
      .boolean()
      .optional()
      .describe("With false, this scope never goes live, even while the server records."),
    recordHint: z
      .string()
      .max(500)
      .optional()
      .describe("How to record under this test runner, as a miss is to say it. {provider} is filled in."),
    updateHint: z
      .strictObject({ update: z.string().max(500), wording: z.string().max(500) })
      .optional()
      .describe(
        'How to update under this test runner, without and with new wording. Default: "run it with TOKENTAPE_UPDATE=1".',
      ),
    match: matchSchema().optional().describe("In place of the server's."),
    providers: z.record(providerNameSchema, behaviourOverrideSchema()).optional(),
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
};

export function mergeSettings<Base extends ScopeSettings>(base: Base, change: ScopeSettings): Base {
  const given = Object.entries(change).filter(([name, value]) => value !== undefined && name !== "providers");
  return {
    ...base,
    ...Object.fromEntries(given),
    pace: { ...base.pace, ...change.pace },
    ...(change.match && { match: { ...base.match, ...change.match } }),
  };
}

/** What every wait is divided by. */
export function speedOf({ speed }: Settings): number {
  return speed === "max" ? Infinity : speed;
}
