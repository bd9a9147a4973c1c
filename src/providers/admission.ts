import { Refusal } from "../core/errors.js";
import { refusalsOf } from "../protocols/admission.js";
import { STYLES } from "../protocols/index.js";
import type { Style } from "../protocols/protocol.js";
import type { Profile } from "./profile.js";

const UNRESTRICTED = "unrestricted";

export function checkKey(
  profile: Profile,
  key: string | undefined,
  style: Style = STYLES[profile.style],
): void {
  if (!key && profile.requireKey) throw refusalsOf(style).missingKey();
}

export function checkMode({ modes }: Profile, key = "", mode: unknown): void {
  if (!modes) return;
  const listedKind = Object.hasOwn(modes.keys, key) ? modes.keys[key] : undefined;
  const kind = listedKind ?? modes.names.find((name) => key.includes(name)) ?? UNRESTRICTED;
  const allowed = kind === UNRESTRICTED ? modes.names : [kind];
  if (mode == null ? kind !== UNRESTRICTED : allowed.includes(mode as string)) return;
  const choices = allowed.map((name) => `"${name}"`).join(" or ");
  const message =
    kind === UNRESTRICTED
      ? `An Unrestricted key needs 'mode': send ${choices}. To pose as a restricted key, which may leave it out, use a key whose text contains ${choices}.`
      : `This key is restricted to the 'mode' ${choices}: send that, or leave it out. To pose as another kind, use a key whose text contains that mode, or none for Unrestricted.`;
  throw new Refusal(400, message, { param: "mode" });
}
