import { scopePath } from "../ingress/route.js";
import { basePathOf, environmentPrefix } from "../providers/index.js";
import type { Scope } from "../scopes/scope.js";
import type { TapeServer } from "./server.js";

const PLACEHOLDER_KEY = "tokentape-placeholder";

/** The variables that point an app at one scope. `outer` is the recorder's own environment. */
export function appEnvironment(
  server: TapeServer,
  scope: Scope,
  outer: NodeJS.ProcessEnv,
): Record<string, string> {
  const { profiles, cassettes, recorder } = server.services;
  const url = server.url + scopePath(scope.name);
  const variables: Record<string, string> = { TOKENTAPE_URL: url };
  for (const name of new Set([...profiles.keys(), ...(cassettes?.store.providers() ?? [])])) {
    const profile = scope.profile(name);
    const prefix = environmentPrefix(name);
    const realKey = outer[`${prefix}_API_KEY`]?.trim();
    const isRecorded = recorder?.records(name);
    variables[`${prefix}_BASE_URL`] = url + basePathOf(profile);
    // With no key of its own, the recorder needs the app's, which may come from a file that a placeholder would mask.
    const keepsOwnKey = isRecorded && !realKey;
    // The stand-in poses as the same kind of key.
    const kind = profile.modes?.names.find((mode) => realKey?.includes(mode));
    const placeholder = kind ? `${PLACEHOLDER_KEY}-${kind}` : PLACEHOLDER_KEY;
    const key = keepsOwnKey ? undefined : (isRecorded && server.requiredToken) || placeholder;
    if (key) variables[`${prefix}_API_KEY`] = key;
    Object.assign(variables, profile.clientVariables?.(url + basePathOf(profile), key, outer));
  }
  return variables;
}
