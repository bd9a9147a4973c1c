import { refusalsOf } from "../protocols/admission.js";
import { STYLES } from "../protocols/index.js";
import type { Style } from "../protocols/protocol.js";
import { Refusal } from "../support/errors.js";
import type { Profile } from "./profile.js";

const UNRESTRICTED = "unrestricted";

export function checkKey(
  profile: Profile,
  key: string | undefined,
  style: Style = STYLES[profile.style],
): void {
  if (!key && profile.requireKey) throw refusalsOf(style).missingKey();
}

/** The mode that a key is restricted to, if it is. */
export function modeOfKey({ modes }: Profile, key = ""): string | undefined {
  if (!modes) return undefined;
  const kind = Object.hasOwn(modes.keys, key)
    ? modes.keys[key]
    : modes.names.find((name) => key.includes(name));
  return kind === UNRESTRICTED ? undefined : kind;
}

export function checkMode(profile: Profile, key: string | undefined, mode: unknown): void {
  const { modes } = profile;
  if (!modes) return;
  const kind = modeOfKey(profile, key) ?? UNRESTRICTED;
  const allowed = kind === UNRESTRICTED ? modes.names : [kind];
  if (mode == null ? kind !== UNRESTRICTED : allowed.includes(mode as string)) return;
  const choices = allowed.map((name) => `"${name}"`).join(" or ");
  const message =
    kind === UNRESTRICTED
      ? `An Unrestricted key needs 'mode': send ${choices}. To pose as a restricted key, which may leave it out, use a key whose text contains ${choices}.`
      : `This key is restricted to the 'mode' ${choices}: send that, or leave it out. To pose as another kind, use a key whose text contains that mode, or none for Unrestricted.`;
  throw new Refusal(400, message, { param: "mode" });
}
