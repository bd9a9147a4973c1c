import type { ProxyDescription } from "../control/scope-description.js";
import { providerNames, type Services } from "../exchange/services.js";
import type { FixedHosts } from "../ingress/fixed-hosts.js";
import type { TrustFiles } from "../ingress/proxy/trust.js";
import { scopePath } from "../ingress/route.js";
import { basePathOf, environmentPrefix } from "../providers/index.js";
import { PLACEHOLDER_KEY } from "../providers/profile.js";
import type { Scope } from "../scopes/scope.js";
import { credentialOf } from "../sources/live/credentials.js";
import { bypassVariables, preloadVariables, proxyUrl, proxyVariables } from "./proxy-environment.js";

/** A server, as far as pointing an app at it goes. */
export interface Reachable {
  readonly url: string;
  readonly services: Services;
  /** What callers must send to cause a live call: set only when bound beyond loopback. */
  readonly requiredToken: string | undefined;
  readonly fixedHosts: FixedHosts;
  /** Set if it is a proxy. */
  readonly trust: TrustFiles | undefined;
}

export function describeProxy(
  server: Reachable,
  scope: Scope,
  outer: NodeJS.ProcessEnv,
): ProxyDescription | undefined {
  const { trust, requiredToken: token, fixedHosts } = server;
  if (!trust) return undefined;
  const url = proxyUrl(server.url, scope.name, token);
  const interception = { url: server.url + scopePath(scope.name), token, rules: fixedHosts.rulesFor(scope) };
  const variables = { ...proxyVariables(url), ...trust.variables, ...preloadVariables(interception, outer) };
  return { url, certificate: trust.certificate, variables };
}

/** The variables that point an app at one scope. `outer` is the recorder's own environment. */
export function appEnvironment(
  server: Reachable,
  scope: Scope,
  outer: NodeJS.ProcessEnv,
): Record<string, string> {
  const { recorder, cassettes } = server.services;
  const recorded = new Set(cassettes?.store.providers());
  const url = server.url + scopePath(scope.name);
  const variables: Record<string, string> = { TOKENTAPE_URL: url };
  for (const name of providerNames(server.services)) {
    const profile = scope.profile(name);
    const prefix = environmentPrefix(name);
    const realKey = credentialOf(profile, outer)?.key;
    const isRecorded = recorder?.records(name);
    const withheld = isRecorded || recorded.has(name) ? undefined : profile.withheldVariables;
    const baseURL = url + basePathOf(profile);
    variables[`${prefix}_BASE_URL`] = baseURL;
    // LiteLLM, LangChain and LlamaIndex read this one.
    variables[`${prefix}_API_BASE`] = baseURL;
    // With no key of its own, the recorder needs the app's, which may come from a file that a placeholder would mask.
    const keepsOwnKey = isRecorded ? !realKey : withheld && realKey;
    // The stand-in poses as the same kind of key.
    const kind = profile.modes?.names.find((mode) => realKey?.includes(mode));
    const placeholder = kind ? `${PLACEHOLDER_KEY}-${kind}` : PLACEHOLDER_KEY;
    const key = keepsOwnKey ? undefined : (isRecorded && server.requiredToken) || placeholder;
    if (key) variables[`${prefix}_API_KEY`] = key;
    Object.assign(variables, profile.clientVariables?.(baseURL, key, outer));
    for (const variable of withheld ?? []) delete variables[variable];
  }
  return {
    ...variables,
    ...(describeProxy(server, scope, outer)?.variables ?? bypassVariables(server.url, outer)),
  };
}
