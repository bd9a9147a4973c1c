import { createRequire } from "node:module";
import { SCOPE_PREFIX } from "../core/scope-carriers.js";
import type { HostRules } from "../ingress/hosts.js";

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1"];

/** Some clients read only one of the two spellings. */
function inBothCases(variables: Record<string, string>): Record<string, string> {
  const lowered = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...variables, ...Object.fromEntries(lowered) };
}

function noProxy(serverUrl: string, others: readonly string[] = []): Record<string, string> {
  const ownHost = new URL(serverUrl).hostname.replace(/^\[|\]$/g, "");
  // Most clients understand `*` only when it stands alone.
  const hosts = others.includes("*") ? ["*"] : new Set([...others, ...LOOPBACK_HOSTS, ownHost]);
  return inBothCases({ NO_PROXY: [...hosts].join(",") });
}

/** Keeps the machine's own proxy, if it has one, from standing between an app and us. */
export function bypassVariables(serverUrl: string, outer: NodeJS.ProcessEnv): Record<string, string> {
  const hasProxy = Object.keys(outer).some((name) => /^(?:https?|all)_proxy$/i.test(name) && outer[name]);
  const listed = `${outer.no_proxy ?? ""},${outer.NO_PROXY ?? ""}`.match(/[^\s,]+/g) ?? [];
  return hasProxy ? noProxy(serverUrl, listed) : {};
}

/** Our URL as a proxy. Its user name carries the scope, and its password the token. */
export function proxyUrl(serverUrl: string, scope: string, token: string | undefined): string {
  const { origin, protocol, host } = new URL(serverUrl);
  if (!scope && !token) return origin;
  // Clients undo one layer of escapes, and the other keeps a colon in the name from ending it.
  const user = SCOPE_PREFIX + encodeURIComponent(encodeURIComponent(scope));
  // Some clients send no credentials unless there is a password.
  return `${protocol}//${user}:${encodeURIComponent(token ?? "none")}@${host}`;
}

/** Sends all but an app's loopback traffic through us. We go on by the machine's own proxy. */
export function proxyVariables(url: string): Record<string, string> {
  return { ...inBothCases({ HTTPS_PROXY: url, HTTP_PROXY: url }), ...noProxy(url), NODE_USE_ENV_PROXY: "1" };
}

/** Node 20, and AWS's JavaScript clients on any Node, read no proxy variable. So a Node child intercepts from its start. */
export function preloadVariables(
  interception: { readonly url: string; readonly token: string | undefined; readonly rules: HostRules },
  outer: NodeJS.ProcessEnv,
): Record<string, string> {
  const preload = `--require ${JSON.stringify(createRequire(import.meta.url).resolve("#preload"))}`;
  return {
    NODE_OPTIONS: `${preload} ${outer.NODE_OPTIONS ?? ""}`.trim(),
    TOKENTAPE_INTERCEPT: JSON.stringify(interception),
  };
}
