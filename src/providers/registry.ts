import type { StoredRequest } from "../core/request.js";
import { type Operation, resolveOperation } from "../protocols/operation.js";
import { genericProfile } from "./generic.js";
import { buildProfiles, type ProviderConfig } from "./index.js";
import type { Profile } from "./profile.js";

/** The profiles of one server or one command, by name: the built-in ones, as its config changes them. */
export class Registry extends Map<string, Profile> {
  private readonly generic = genericProfile("");

  constructor(configs: Record<string, ProviderConfig> = {}) {
    super(buildProfiles(configs));
  }

  /** What a request asks for. A provider with no profile is read by the usual paths of each format. */
  operationOf(request: StoredRequest): Operation {
    return resolveOperation(request, this.get(request.provider) ?? this.generic);
  }

  /** A cassette as it was read, with what its request asks for. */
  resolved<Loaded extends { readonly request: StoredRequest }>(loaded: Loaded): Resolved<Loaded> {
    return { ...loaded, operation: this.operationOf(loaded.request) };
  }
}

export type Resolved<Loaded> = Loaded & { readonly operation: Operation };
