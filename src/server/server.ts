import type { AddressInfo } from "node:net";
import type { Services } from "../exchange/services.js";
import { FixedHosts } from "../ingress/fixed-hosts.js";
import { Guard } from "../ingress/guard.js";
import { Listener } from "../ingress/listener.js";
import { handlerFor, type MountHandler } from "../ingress/mount.js";
import type { HostProxy } from "../ingress/proxy/proxy.js";
import { type ControlHandler, Router } from "../ingress/router.js";
import { buildProfiles } from "../providers/index.js";
import type { Profile } from "../providers/profile.js";
import { TapeError } from "../support/errors.js";
import { appEnvironment, describeProxy, type Reachable } from "./app-environment.js";
import { assemble } from "./assemble.js";
import { DEFAULT_PORT, type ServerOptions } from "./options.js";

export type { MountHandler };

export interface TapeServer extends Reachable {
  /** Serves the same scopes from another listener. */
  readonly handler: MountHandler;
  /** Ends open responses, and finishes pending writes. Rejects if any write has failed. */
  close(): Promise<void>;
}

function urlOf({ address, port }: AddressInfo): string {
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "127.0.0.1" }[address] ?? address;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`;
}

/** An upstream that is given moves where we record from, and not where apps call. The user's providers come first. */
function profilesWithHosts({ providers = {} }: ServerOptions, { profiles }: Services): Profile[] {
  const configured = [...buildProfiles(providers).values()].filter(({ name }) => name in providers);
  return [...configured, ...buildProfiles().values(), ...profiles.values()];
}

async function shutDown(
  listener: Listener,
  { scopes, recorder, updater, cassettes, sharedWindows }: Services,
): Promise<void> {
  scopes.close(scopes.root);
  const [unwritten = []] = await Promise.all([
    updater?.close(scopes.root),
    listener.close(),
    recorder?.close(),
    sharedWindows?.close(),
  ]);
  cassettes?.store.close();
  if (unwritten.length > 0) throw new TapeError(unwritten.join("\n"));
  const failures = recorder?.keeper.failures ?? [];
  if (failures.length > 0)
    throw new TapeError(`${failures.length} of the takes could not be written: ${failures[0]}`);
}

export async function startServer(options: ServerOptions): Promise<TapeServer> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, allowOrigins = [], environment, notify } = options;
  const token = environment.TOKENTAPE_TOKEN || undefined;
  const services = await assemble(options);
  const guard = new Guard(token, allowOrigins);
  const fixedHosts = new FixedHosts(
    () => profilesWithHosts(options, services),
    () => services.cassettes?.store.providers() ?? [],
    notify,
  );
  const proxy: HostProxy | undefined = options.proxy
    ? new (await import("../ingress/proxy/proxy.js")).HostProxy(
        services.scopes,
        guard,
        fixedHosts,
        environment,
        notify,
      )
    : undefined;
  const loadControl = async (): Promise<ControlHandler> =>
    (await import("../control/app.js")).createControl({
      services,
      fixedHosts,
      environmentOf: (scope, url) => appEnvironment({ ...server, url }, scope, environment),
      proxyOf: (scope, url) => describeProxy({ ...server, url }, scope, environment),
    });
  const router = new Router(services, guard, loadControl);
  const listener = new Listener(router, proxy);

  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= shutDown(listener, services).finally(() => proxy?.trust.remove());
    return closing;
  };
  const listen = async (): Promise<AddressInfo> => {
    await services.sharedWindows?.open();
    return listener.listen(host, port);
  };
  const address = await listen().catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const { isExposed } = listener;
  if (isExposed && (services.recorder || proxy) && !token)
    notify("TOKENTAPE_TOKEN is not set, and beyond loopback no request is forwarded without it");
  const server: TapeServer = {
    url: urlOf(address),
    services,
    requiredToken: isExposed ? token : undefined,
    fixedHosts,
    trust: proxy?.trust,
    handler: handlerFor(router),
    close,
  };
  return server;
}
