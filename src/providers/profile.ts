import type { IncomingHttpHeaders } from "node:http";
import type { Format } from "../protocols/index.js";
import type { JsonObject } from "../support/json.js";
import type { Behaviour } from "./behaviour.js";

/** What an app is given in place of a key. */
export const PLACEHOLDER_KEY = "tokentape-placeholder";

/** A variable of the recorder's that may hold a key. */
export interface KeySource {
  readonly variable: string;
  /** Where that key goes. Default: where the client put its own, else where the provider's clients do. */
  readonly header?: string;
}

/** What may decide which of a provider's hosts a request is for. */
export interface RequestHead {
  /** The provider's own path, with its query. */
  readonly target: string;
  readonly headers: IncomingHttpHeaders;
}

/** One API: where it lives, and how it behaves. */
export interface Profile extends Behaviour {
  readonly name: string;
  /** What the path after `/<name>` is appended to. A generic provider has none until it is given one. */
  readonly upstream: string | undefined;
  /** In place of `upstream`, where that depends on a region or an account. Read both through `upstreamOf`. */
  readonly upstreamFor?: (request: RequestHead, environment: NodeJS.ProcessEnv) => string | undefined;
  /** Where the recorder looks for a key, in order. `<NAME>_API_KEY` comes first, unless it is listed. */
  readonly keys?: readonly KeySource[];
  /** Whether `?key=` is a credential. Default: only where no key is required. */
  readonly keyInQuery?: boolean;
  /** The name under which its requests are signed with AWS Signature Version 4, if they are. */
  readonly signingName?: (origin: string) => string;
  /** Headers that are part of what a request asks. They are held in its query, so that they count and are recorded. */
  readonly askingHeaders?: readonly string[];
  /** What an SDK's base URL has after `/<name>`. */
  readonly basePath: string;
  /** The hosts that its clients call, where `upstream` does not name them all. `*` stands for part of a name. */
  readonly hosts?: readonly string[];
  /**
   * The variables that point its official clients at `baseURL`, beside `<NAME>_BASE_URL` and `<NAME>_API_KEY`.
   * `key` is unset where the app must keep its own. `outer` is the environment that the app would have had.
   */
  readonly clientVariables?: (
    baseURL: string,
    key: string | undefined,
    outer: NodeJS.ProcessEnv,
  ) => Record<string, string>;
  /**
   * Set for a provider that most apps do not call. Until it is recorded or has cassettes, an app keeps
   * any key that it has for it, and these variables are not set.
   */
  readonly withheldVariables?: readonly string[];
  /** Refuses what this provider does not accept, though the format allows it. */
  readonly restrict?: (format: Format, request: JsonObject, behaviour: Behaviour) => void;
}

/** Where a request for this provider is sent, if anywhere. An upstream that the user gave always wins. */
export function upstreamOf(
  profile: Profile,
  environment: NodeJS.ProcessEnv,
  request: RequestHead = { target: "/", headers: {} },
): string | undefined {
  return profile.upstream ?? profile.upstreamFor?.(request, environment);
}

/** What another provider takes over by `extends`. A key must not go to a host that only resembles its own. */
export function inherited({
  upstreamFor,
  keys,
  hosts,
  clientVariables,
  withheldVariables,
  ...profile
}: Profile): Profile {
  return { ...profile, upstream: undefined };
}
