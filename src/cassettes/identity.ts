import type { Shape } from "./matcher.js";
import { hashOf } from "./request.js";

/** The same for two requests only if one cassette would answer both, with no conversion. */
export function identityOf({ key, stream, streamOptions }: Shape): string {
  return hashOf({ key, stream, streamOptions });
}
