import type { JsonObject } from "../core/json.js";
import type { Format } from "../protocols/index.js";
import type { Behaviour } from "./behaviour.js";

/** One API: where it lives, and how it behaves. */
export interface Profile extends Behaviour {
  readonly name: string;
  /** What the path after `/<name>` is appended to. A generic provider has none until it is given one. */
  readonly upstream: string | undefined;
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
  /** Refuses what this provider does not accept, though the format allows it. */
  readonly restrict?: (format: Format, request: JsonObject, behaviour: Behaviour) => void;
}
