import { Refusal } from "../core/errors.js";
import { lazy } from "../core/lazy.js";
import type { Profile } from "../providers/profile.js";
import type { Scope } from "../scopes/scope.js";
import type { HostRules, ProviderHost } from "./hosts.js";

export function hostsOf({ name: provider, upstream, hosts = [], basePath }: Profile): ProviderHost[] {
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
    private readonly allowHosts: readonly string[],
    private readonly notify: (message: string) => void,
  ) {
    this.providers = lazy(() => {
      const distinct = new Map(
        profiles()
          .flatMap(hostsOf)
          .map((host) => [JSON.stringify(host), host]),
      );
      return [...distinct.values()].sort((one, other) => other.path.length - one.path.length);
    });
  }

  rulesFor(scope: Scope): HostRules {
    return { hosts: this.providers(), strict: scope.settings.strict, allowHosts: this.allowHosts };
  }

  /** Fails the scope's test and the run, since an app may swallow the refusal. */
  refuse(scope: Scope, host: string): Refusal {
    const message = `A request to ${host} was refused: the run is strict, and that is no provider's address. List its host in allowHosts to let it through.`;
    scope.failRun(message);
    this.notify(message);
    return new Refusal(403, message, { headers: { "x-should-retry": "false" } });
  }
}
