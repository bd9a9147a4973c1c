import * as z from "zod";
import { lazy } from "../support/lazy.js";

export const hostRulesSchema = lazy(() =>
  z.object({
    hosts: z.array(z.object({ provider: z.string(), host: z.string(), path: z.string() })).readonly(),
    strict: z.boolean(),
    allowHosts: z.array(z.string()).readonly(),
  }),
);

/** All that a client in another process needs in order to point code at a scope. */
export const scopeDescriptionSchema = lazy(() =>
  z.object({
    name: z.string(),
    url: z.string(),
    baseURLs: z
      .record(z.string(), z.record(z.string(), z.string()))
      .describe(
        "For each provider: under `default` its base URL, and under each of its formats the one for that format's SDK.",
      ),
    hostRules: hostRulesSchema().describe(
      "The hosts that an interception answers, and those that it refuses.",
    ),
    exhaustive: z.boolean().describe("Whether its verdict counts the takes that it plays."),
    env: z.record(z.string(), z.string()).describe("The variables that point a child process at the scope."),
  }),
);

export type ScopeDescription = z.infer<ReturnType<typeof scopeDescriptionSchema>>;

/** How a client sends a scope's traffic through the proxy. */
export interface ProxyDescription {
  /** With the scope as its user name. */
  readonly url: string;
  /** The run's authority, as PEM. */
  readonly certificate: string;
  /** The proxy and trust variables. The files that they name are on the server's machine. */
  readonly variables: Record<string, string>;
}
