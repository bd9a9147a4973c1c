import { type PlaceholderKind, placeholderFor, placeholdersIn, standInFor } from "../core/placeholder.js";
import { isObject, tryParse } from "../support/json.js";
import type { FoundSecret } from "./kinds.js";
import { replaced } from "./segments.js";
import { isRandom } from "./values.js";

/** It is the same everywhere, so that a value has one placeholder in every turn and every run. */
const SALT = "7a9e";
/** A slow check takes about 5 ms, and a user's pattern can match thousands of times in one request. */
const MOST_SLOW_CHECKS = 50;
/** In seconds since the epoch: the year 2100. */
const NEVER = 4_102_444_800;

/** Writes the placeholders of one exchange. */
export class PlaceholderWriter {
  private readonly slow = new Set<string>();

  write(kind: PlaceholderKind, text: string, found: Partial<FoundSecret> = {}): string {
    const { value = text } = found;
    const isGuessable =
      value.length < 20 || (value.length < 200 && (!isRandom(value) || /[\s@]/.test(value)));
    if (isGuessable && this.slow.size < MOST_SLOW_CHECKS) this.slow.add(value);
    return placeholderFor(kind, text, found, this.slow.has(value) ? SALT : undefined);
  }

  /** Clients read a JWT's claims, so only its signature goes. It never expires, as a cassette does not. */
  writeJwt(jwt: string, redact: (claims: unknown) => unknown): string {
    const [header, payload = ""] = jwt.split(".");
    const claims = tryParse(Buffer.from(payload, "base64url").toString());
    if (!isObject(claims)) return this.write("credential", jwt);
    const text = JSON.stringify(redact({ ...claims, ...("exp" in claims && { exp: NEVER }) }));
    const standIns = placeholdersIn(text).map((one) => {
      return { start: one.index, end: one.index + one.text.length, text: standInFor(one) };
    });
    return `${header}.${Buffer.from(replaced(text, standIns)).toString("base64url")}.${this.write("credential", jwt)}`;
  }
}
