// The preload of every Node child holds this file, so it imports next to nothing.
import { isListed, matchesHost } from "../support/host-names.js";

/** The control route to which an intercepting client sends a request that is to be refused. */
export const REFUSAL_PATH = "/proxy/refusals";

/** Where a provider's clients call it when they are given no base URL. */
export interface ProviderHost {
  readonly provider: string;
  /** With its port, unless that is the usual one. `*` stands for part of a name. */
  readonly host: string;
  /** What comes before the provider's own paths there. */
  readonly path: string;
}

/** What becomes of one scope's requests to fixed hosts. */
export interface HostRules {
  /** These are answered by us. Longer paths come first. */
  readonly hosts: readonly ProviderHost[];
  /** Whether any other host is refused, unless it is in `allowHosts`. */
  readonly strict: boolean;
  readonly allowHosts: readonly string[];
}

export function providersAt(hosts: readonly ProviderHost[], url: URL): ProviderHost[] {
  return hosts.filter(({ host }) => matchesHost(host, url.host));
}

/** The provider that a URL belongs to. */
export function providerOf(hosts: readonly ProviderHost[], url: URL): ProviderHost | undefined {
  return providersAt(hosts, url).find(({ path }) => `${url.pathname}/`.startsWith(`${path}/`));
}

export function isRefused({ strict, allowHosts }: HostRules, url: URL): boolean {
  return strict && !isListed(allowHosts, url);
}
