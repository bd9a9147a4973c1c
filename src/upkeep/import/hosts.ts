import { hashOf } from "../../cassettes/request.js";
import { hostsOfAll } from "../../ingress/fixed-hosts.js";
import { type ProviderHost, providerOf } from "../../ingress/hosts.js";
import { BASE_PATH } from "../../protocols/field-names.js";
import { PROVIDER_NAME } from "../../providers/index.js";
import type { Registry } from "../../providers/registry.js";
import { TapeError } from "../../support/errors.js";

/** Where a recorded URL lives in tokentape. */
export interface ProviderPath {
  readonly provider: string;
  /** The provider's own path, with its query. */
  readonly target: string;
  /** The URL that `/<provider>` stands for. */
  readonly root: string | undefined;
  /** Set if no provider has this host yet, so that the config must name it. */
  readonly isNew?: boolean;
  /** The base URL that the client had, and the path of the one that replaces it. */
  readonly recordedBase: string;
  readonly basePath: string;
}

const URL_PARTS = /^(https?:\/\/)?(?:[^/?#]*@)?([^/?#]+)([^#]*)/i;
/** VCR users filter a private host out, and leave something like `<OLLAMA_API_BASE>` in its place. */
const PLACEHOLDER = /^[<{$%[]/;
const FILLER_WORD = /^(?:api|www|base|url|uri|host|endpoint)$/;

const isBelow = (path: string, prefix: string): boolean => `${path}/`.startsWith(`${prefix}/`);

function namesFor(host: string): string[] {
  const words = (text: string): string[] => text.match(/[a-z0-9]+/g) ?? [];
  const withoutSuffix = PLACEHOLDER.test(host) ? host : host.replace(/\.[a-z]+(?=:|$)/, "");
  const short = words(withoutSuffix).filter((word) => !FILLER_WORD.test(word));
  const full = words(host).join("-");
  return [short.join("-"), full, `host-${full}`, `host-${full.slice(0, 24)}-${hashOf(host).slice(0, 8)}`];
}

/** Maps hosts to providers. Two hosts never share a new name, and none takes the name of a provider that lives elsewhere. */
export class Hosts {
  private readonly known: ProviderHost[];
  private readonly names = new Map<string, string>();
  private readonly taken = new Set<string>();

  constructor(private readonly profiles: Registry) {
    this.known = hostsOfAll(profiles.values());
  }

  placeOf(url: string): ProviderPath {
    const [, scheme = "", authority = "", rest = ""] = URL_PARTS.exec(url.trim()) ?? [];
    if (!scheme && !PLACEHOLDER.test(authority)) throw new TapeError("its URL names no HTTP host");
    const host = authority.toLowerCase().replace(/^https/i.test(scheme) ? /:443$/ : /:80$/, "");
    const { pathname, search } = new URL(`http://host${rest}`);
    // A placeholder may stand for a part of a provider's host, such as the region.
    const plainUrl = URL.parse(`${scheme}${host.replace(/<[^>]*>/g, "x")}${pathname}`);
    const known = plainUrl ? providerOf(this.known, plainUrl) : undefined;
    const provider = known?.provider ?? this.nameOf(host);
    const root = `${scheme}${scheme ? host : authority}${known?.path ?? ""}`;
    const ownBase = this.profiles.get(provider)?.basePath ?? "";
    // A placeholder for a whole base URL has swallowed the /v1.
    const restored = !scheme && !isBelow(pathname, ownBase) ? ownBase : "";
    const path = restored + pathname.slice(known?.path.length) || "/";
    const base = BASE_PATH.exec(path)?.[0] ?? "";
    return {
      provider,
      target: path + search,
      root,
      isNew: !known && plainUrl !== null && !/[<{$%]/.test(host),
      recordedBase: root + base.slice(restored.length),
      basePath: `/${provider}${base}`,
    };
  }

  /** For a tool that keeps no host: the first provider that has such a path, or else one that is named for the tool. */
  placeOfPath(method: string, target: string, named: string | undefined, tool: string): ProviderPath {
    const [path = ""] = target.split("?");
    const has = (provider: string): boolean =>
      this.profiles.operationOf({ provider, method, path }).endpoint !== undefined;
    const provider = named ?? [...this.profiles.keys()].find(has) ?? tool.toLowerCase();
    const base = BASE_PATH.exec(path)?.[0] ?? "";
    return {
      provider,
      target,
      root: undefined,
      recordedBase: `<${tool}>${base}`,
      basePath: `/${provider}${base}`,
    };
  }

  private nameOf(host: string): string {
    const isFree = (name: string): boolean =>
      PROVIDER_NAME.test(name) &&
      !this.taken.has(name) &&
      (PLACEHOLDER.test(host) || !this.known.some(({ provider }) => provider === name));
    const name = this.names.get(host) ?? (namesFor(host).find(isFree) as string);
    this.names.set(host, name);
    this.taken.add(name);
    return name;
  }
}
