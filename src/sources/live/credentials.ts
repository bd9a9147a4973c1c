import { Refusal } from "../../core/errors.js";
import type { HeaderMap } from "../../core/reply.js";
import { STYLES } from "../../protocols/index.js";
import { environmentPrefix } from "../../providers/index.js";
import type { Profile } from "../../providers/profile.js";
import { apiKeyOf, KEY_HEADERS } from "../call.js";
import type { Outbound } from "./outbound.js";

const KEY_PARAMETER = /([?&]key=)([^&]*)/;

export function withCredentials(
  profile: Profile,
  outbound: Outbound,
  environment: NodeJS.ProcessEnv,
): Outbound {
  return { ...outbound, path: withKey(profile, outbound.path, outbound.headers, environment) };
}

/** Puts the recorder's own key where the client put its stand-in. The recorder's token is never sent on. */
function withKey(profile: Profile, path: string, headers: HeaderMap, environment: NodeJS.ProcessEnv): string {
  const variable = `${environmentPrefix(profile.name)}_API_KEY`;
  const ownKey = environment[variable]?.trim();
  const places = KEY_HEADERS.filter((name) => headers[name] !== undefined);
  if (ownKey) {
    if (!/^[\x21-\x7e]+$/.test(ownKey))
      throw new Refusal(401, `${variable} holds characters that no key has.`);
    const isInQuery = !profile.requireKey && places.length === 0 && KEY_PARAMETER.test(path);
    if (isInQuery)
      return path.replace(KEY_PARAMETER, (_all, name: string) => name + encodeURIComponent(ownKey));
    for (const name of places.length ? places : [STYLES[profile.style].keyHeader]) {
      headers[name] = name === "authorization" ? `Bearer ${ownKey}` : ownKey;
    }
    return path;
  }
  const token = environment.TOKENTAPE_TOKEN;
  for (const name of places) if (token && apiKeyOf({ [name]: headers[name] }) === token) delete headers[name];
  if (profile.requireKey && !apiKeyOf(headers)) {
    throw new Refusal(
      401,
      `No key for ${profile.name}: set ${variable} where tokentape runs, or send a key.`,
    );
  }
  return path;
}
