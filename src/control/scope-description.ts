import * as z from "zod";
import { lazy } from "../core/lazy.js";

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
    env: z.record(z.string(), z.string()).describe("The variables that point a child process at the scope."),
  }),
);

export type ScopeDescription = z.infer<ReturnType<typeof scopeDescriptionSchema>>;
