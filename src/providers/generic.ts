import { STANDARD_DIALECT } from "../protocols/dialect.js";
import type { Profile } from "./profile.js";

/** A provider known only by its cassettes. The built-in profiles start from it too. */
export function genericProfile(name: string): Profile {
  return {
    name,
    upstream: undefined,
    basePath: "",
    routes: {},
    models: [],
    anyModel: true,
    modelTable: null,
    anyField: true,
    providerChecks: false,
    lenient: false,
    requireKey: false,
    dialect: STANDARD_DIALECT,
    style: "openai",
    reasoning: "on-request",
    byModel: [],
    contextTokens: null,
    maxOutputTokens: null,
    defaultCompletionTokens: null,
    heartbeatMs: null,
    readTimeoutMs: null,
    streamErrorMessage: "the request failed; retry later",
    httpErrorBeforeFirstEvent: false,
    efforts: null,
    responsesFields: null,
    shownLimits: null,
    promptCaching: false,
    rateLimit: null,
    modes: null,
    continuous: null,
  };
}
