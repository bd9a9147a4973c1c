import type { Operation } from "../protocols/operation.js";
import type { Profile } from "./profile.js";

/** No model's name is longer. A bound keeps a pattern with many `*` quick. */
const LONGEST_NAME = 200;

type Variant = { readonly pattern: RegExp; readonly profile: Profile };

const variants = new WeakMap<Profile, readonly Variant[]>();

function variantsOf(profile: Profile): Variant[] {
  return profile.byModel.map(({ models, reasoning, dialect }) => ({
    pattern: new RegExp(
      `^(?:${models.map((glob) => glob.replace(/\W/g, (sign) => (sign === "*" ? ".*" : `\\${sign}`))).join("|")})$`,
      "i",
    ),
    profile: {
      ...profile,
      // A profile that has been set to reason always or never keeps to that.
      reasoning: (profile.reasoning === "on-request" && reasoning) || profile.reasoning,
      dialect: { ...profile.dialect, ...dialect } as Profile["dialect"],
    },
  }));
}

/** The profile as the first entry of `byModel` that names this model changes it. */
export function profileForModel(profile: Profile, { model, params }: Operation): Profile {
  if (model === undefined || profile.byModel.length === 0) return profile;
  const known = variants.get(profile) ?? variantsOf(profile);
  variants.set(profile, known);
  // A router's path may name the cloud that is to serve the model, as a suffix on its name does.
  const name = (params.cloud ? `${model}:${params.cloud}` : model).slice(0, LONGEST_NAME);
  return known.find(({ pattern }) => pattern.test(name))?.profile ?? profile;
}
