import { genericProfile } from "../../src/providers/generic.js";
import { operationOf } from "../../src/providers/index.js";

/** What a POST to this path asks for, under a provider with no routes. */
export const operationAt = (path, body = {}) =>
  operationOf({ provider: "any", method: "POST", path: path.split("?")[0], body }, genericProfile("any"));
