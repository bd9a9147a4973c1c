import { Registry } from "../../src/providers/registry.js";

const builtIn = new Registry();

/** What a request asks for, under the built-in profiles. */
export const operationOf = (request) => builtIn.operationOf(request);

/** What a POST to this path asks for, under a provider with no routes. */
export const operationAt = (path, body = {}) =>
  operationOf({ provider: "any", method: "POST", path: path.split("?")[0], body });
