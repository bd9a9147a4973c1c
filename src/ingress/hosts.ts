// The preload of every Node child holds this file, so it imports nothing.

const LOOPBACK = /^(?:(?:::ffff:)?127(?:\.\d{1,3}){3}|::1|\[::1\]|(?:[\w-]+\.)*localhost)$/i;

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

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function matches(pattern: string, host: string): boolean {
  const source = pattern.replace(/[^\w-]/g, (sign) => (sign === "*" ? "[^:]*" : `\\${sign}`));
  // A name may end in the dot of the DNS root.
  return new RegExp(`^${source}$`, "i").test(host.replace(/\.(?=:|$)/, ""));
}

/** Whether a list has this host. An entry with no port stands for every port. */
export function isListed(patterns: readonly string[], { hostname, port, protocol }: URL): boolean {
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return patterns.some(
    (pattern) => pattern === "*" || matches(pattern, hostname) || matches(pattern, withPort),
  );
}

export function providersAt(hosts: readonly ProviderHost[], url: URL): ProviderHost[] {
  return hosts.filter(({ host }) => matches(host, url.host));
}

/** The provider that a URL belongs to. */
export function providerOf(hosts: readonly ProviderHost[], url: URL): ProviderHost | undefined {
  return providersAt(hosts, url).find(({ path }) => `${url.pathname}/`.startsWith(`${path}/`));
}

export function isRefused({ strict, allowHosts }: HostRules, url: URL): boolean {
  return strict && !isListed(allowHosts, url);
}
