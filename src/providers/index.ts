import * as z from "zod";
import type { Format } from "../protocols/index.js";
import { ENDPOINTS, FORMATS } from "../protocols/index.js";
import { TapeError } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { avey } from "./avey.js";
import { type BehaviourOverride, behaviourOverrideSchema } from "./behaviour.js";
import { BUILT_IN } from "./built-in.js";
import { genericProfile } from "./generic.js";
import { leiolai } from "./leiolai.js";
import type { Profile } from "./profile.js";
import { inherited } from "./profile.js";

/** With no provider in the URL, these first segments stand for one, so the providers' own samples work. */
export const BARE_PREFIXES: ReadonlyMap<string, string> = new Map([
  ["v1", leiolai.name],
  ["llm", avey.name],
]);

export const BARE_PATH_ADVICE =
  " A path with no provider is Leiolai's (/v1) or Avey's (/llm); for the others, begin it with /openai or /anthropic.";

export const PROVIDER_NAME = /^(?!(?:s|v1|llm)$)[a-z][a-z0-9_-]{0,39}$/;

export const providerNameSchema = z
  .string()
  .regex(PROVIDER_NAME, "a provider's name is lower-case letters, digits, - and _, and not s, v1 or llm");

export const upstreamSchema = lazy(() =>
  z
    .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
    .refine((url) => !/[@?#]/.test(url), "must hold no credentials or query"),
);

export const providerConfigSchema = lazy(() =>
  behaviourOverrideSchema().extend({
    extends: z
      .enum(BUILT_IN.map(({ name }) => name))
      .optional()
      .describe("The built-in profile to start from. Default: the one of its own name, if there is one."),
    upstream: upstreamSchema()
      .optional()
      .describe("Where record and drift send its requests. Default: the provider's real host."),
    hosts: z
      .array(z.string().min(1))
      .optional()
      .describe(
        "More hosts that the proxy and intercept() answer as this provider. * stands for part of a name. Default: none.",
      ),
    basePath: z
      .string()
      .optional()
      .describe("What an SDK's base URL has after the provider's name. Default: the provider's own."),
  }),
);

export type ProviderConfig = z.infer<ReturnType<typeof providerConfigSchema>>;

/** Groups of options merge one level deep, so that an override names only what it changes. */
export function overrideProfile(profile: Profile, override: BehaviourOverride): Profile {
  const merged: Record<string, unknown> = { ...profile };
  for (const [key, value] of Object.entries(override)) {
    if (value === undefined) continue;
    const isGroup = value !== null && ["dialect", "routes", "modes", "continuous"].includes(key);
    merged[key] = isGroup
      ? { ...((merged[key] ?? leiolai[key as keyof Profile]) as object), ...(value as object) }
      : value;
  }
  return merged as unknown as Profile;
}

/** A compatible host's name may be on a profile that the user wrote for it, which then takes its place. */
function baseUnder(own: Profile, { routes, upstream, basePath }: ProviderConfig): Profile {
  if (!own.lenient) return own;
  if (routes || basePath !== undefined) return genericProfile(own.name);
  return upstream ? { ...own, requireKey: false } : own;
}

export function buildProfiles(configs: Record<string, ProviderConfig> = {}): Map<string, Profile> {
  const profiles = new Map(BUILT_IN.map((profile) => [profile.name, profile]));
  for (const [name, { extends: parent, ...override }] of Object.entries(configs)) {
    const own = BUILT_IN.find((profile) => profile.name === name);
    const other = BUILT_IN.find((profile) => profile.name === parent && profile !== own);
    // A provider that only resembles another is not held to that one's own checks.
    const base = other
      ? { ...inherited(other), name, upstream: own?.upstream, providerChecks: own?.providerChecks ?? false }
      : baseUnder(own ?? genericProfile(name), parent ? {} : override);
    profiles.set(name, overrideProfile(base, override));
  }
  return profiles;
}

/** `AVEY`, as in `AVEY_API_KEY` and `AVEY_BASE_URL`. */
export function environmentPrefix(provider: string): string {
  return provider.toUpperCase().replaceAll("-", "_");
}

/** Each new scope is told every provider's formats. */
const formatsByRoutes = new WeakMap<Profile["routes"], readonly Format[]>();

/** The formats that a provider speaks. One known only by its cassettes may speak any. */
export function formatsOf({ routes }: Profile): readonly Format[] {
  let formats = formatsByRoutes.get(routes);
  if (!formats) {
    const codecs = Object.values(routes).flatMap((name) => ENDPOINTS[name].map(({ codec }) => codec));
    formats = FORMATS.filter(
      (format) => codecs.length === 0 || codecs.some((codec) => codec?.format === format),
    );
    formatsByRoutes.set(routes, formats);
  }
  return formats;
}

/** What an SDK's base URL has after the scope. Anthropic's SDK adds `/v1` itself. */
export function basePathOf(profile: Profile, format?: Format): string {
  if (format && !formatsOf(profile).includes(format)) {
    throw new TapeError(`${profile.name} has no ${format} endpoint; it has ${formatsOf(profile).join(", ")}`);
  }
  return `/${profile.name}${format === "messages" ? profile.basePath.replace(/\/v1$/, "") : profile.basePath}`;
}
