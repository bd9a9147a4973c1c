const LOOPBACK = /^(?:(?:::ffff:)?127(?:\.\d{1,3}){3}|::1|\[::1\]|(?:[\w-]+\.)*localhost)$/i;

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

export function matchesHost(pattern: string, host: string): boolean {
  const source = pattern.replace(/[^\w-]/g, (sign) => (sign === "*" ? "[^:]*" : `\\${sign}`));
  // A name may end in the dot of the DNS root.
  return new RegExp(`^${source}$`, "i").test(host.replace(/\.(?=:|$)/, ""));
}

/** Whether a list has this host. An entry with no port stands for every port. */
export function isListed(patterns: readonly string[], { hostname, port, protocol }: URL): boolean {
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return patterns.some(
    (pattern) => pattern === "*" || matchesHost(pattern, hostname) || matchesHost(pattern, withPort),
  );
}

/** Marks a request whose client believes that it is calling the provider's own host. */
export const INTERCEPTED_HEADER = "x-tokentape-intercepted";
