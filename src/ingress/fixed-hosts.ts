import type { Profile } from "../providers/profile.js";
import type { Scope } from "../scopes/scope.js";
import { Refusal } from "../support/errors.js";
import { lazy } from "../support/lazy.js";
import { type HostRules, type ProviderHost, providersAt } from "./hosts.js";

function hostsOf({ name: provider, upstream, hosts = [], basePath }: Profile): ProviderHost[] {
  const listed = hosts.map((host) => ({ provider, host, path: "" }));
  if (!upstream) return listed;
  const { host, pathname } = new URL(upstream);
  const path = pathname.replace(/\/+$/, "");
  // An upstream may be given with the `/v1` that targets begin with.
  return [
    { provider, host, path: basePath && path.endsWith(basePath) ? path.slice(0, -basePath.length) : path },
    ...listed,
  ];
}

/** Which hosts the proxy and `intercept()` answer, and which they refuse. */
export class FixedHosts {
  readonly providers: () => ProviderHost[];

  /** Where two profiles claim one host, the earlier has it. */
  constructor(
    profiles: () => readonly Profile[],
    private readonly recordedProviders: () => Iterable<string>,
    private readonly notify: (message: string) => void,
  ) {
    this.providers = lazy(() => hostsOfAll(profiles()));
  }

  rulesFor(scope: Scope): HostRules {
    const { strict, allowHosts } = scope.settings;
    return { hosts: this.providers(), strict, allowHosts };
  }

  /** Fails the scope's test and the run, since an app may swallow the refusal. */
  refuse(scope: Scope, host: string): Refusal {
    const message = `A request to ${host} was refused: ${this.explain(host)}`;
    scope.failRun(message);
    this.notify(message);
    return new Refusal(403, message, { headers: { "x-should-retry": "false" } });
  }

  /** Letting a host through sends its requests live, so that is never advised for one that may have cassettes. */
  private explain(host: string): string {
    const url = URL.parse(`https://${host}`);
    const [known] = url ? providersAt(this.providers(), url) : [];
    if (known) {
      const otherPath = known.path ? `it is not below ${known.host}${known.path}, or ` : "";
      return `that is ${known.provider}'s host, but ${otherPath}its client connects in a way that cannot be intercepted. Give that client the test's base URL for ${known.provider}.`;
    }
    const cause = "the run is strict, and that is no provider's address.";
    const hostless = [...this.recordedProviders()].filter(
      (name) => !this.providers().some(({ provider }) => provider === name),
    );
    if (hostless.length === 0) return `${cause} List its host in allowHosts to let it through.`;
    const name = hostless.find((one) => one.split("-").every((word) => host.includes(word))) ?? hostless[0];
    return `${cause} No host is known for the cassettes of ${hostless.join(", ")}. If this is theirs, say so in the config, as in providers: { ${name}: { upstream: "${url?.origin}" } }.`;
  }
}

/** Each once, with the longest paths first. */
export function hostsOfAll(profiles: Iterable<Profile>): ProviderHost[] {
  const distinct = new Map([...profiles].flatMap(hostsOf).map((host) => [JSON.stringify(host), host]));
  return [...distinct.values()].sort((one, other) => other.path.length - one.path.length);
}
