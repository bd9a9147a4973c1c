import type { PlaceholderKind } from "../core/placeholder.js";
import type { Spelled } from "../support/escaping.js";
import { isRandom } from "./values.js";

export type Kind =
  | "API key"
  | "token"
  | "password"
  | "private key"
  | "cookie"
  | "URL signature"
  | "account id"
  /** Such as `acme`. It is a secret only in an error, where the provider names the account by it. */
  | "account name"
  | "pattern hit"
  | "slow pattern's text";

/**
 * Why a value is a secret. A `certain` one is from a header or the environment, or has a vendor's shape or matches a
 * user's pattern. Otherwise only a name or a common shape gave it away, in what the `client` wrote or in a `reply`.
 */
export type Origin = "certain" | "client" | "reply";

export interface Secret {
  readonly value: string;
  readonly kind: Kind;
  readonly origin: Origin;
  /** The ids by which a later request can refer to its conversation, without sending it again. */
  readonly threads?: readonly string[] | undefined;
  /** Set if it is too likely a false alarm to be taken out of a text where it could not be put back. */
  readonly isDoubtful?: boolean | undefined;
  /** Set if an earlier exchange gave it away. */
  readonly isRemembered?: boolean;
}

/** Where a secret stands in a text. */
export interface FoundSecret extends Secret, Spelled {
  readonly start: number;
  readonly end: number;
}

/** Whether it is a secret wherever it turns up, and not only in the conversation that holds it. */
export function isGlobal({ origin, value }: Secret): boolean {
  return origin === "certain" || (origin === "reply" && isRandom(value));
}

export function placeholderKindOf(secret: Secret): PlaceholderKind {
  return isGlobal(secret) && !/account|pattern/.test(secret.kind) ? "credential" : "data";
}

/** In order, with those that overlap joined under the kind of the longer, or else of the earlier in the list. */
export function merged(findings: readonly FoundSecret[], text: string): FoundSecret[] {
  const result: FoundSecret[] = [];
  for (const next of findings.toSorted((one, other) => one.start - other.start || other.end - one.end)) {
    const last = result.at(-1);
    if (!last || next.start >= last.end) result.push(next);
    else if (next.end > last.end) {
      const { kind, origin } = next.end - next.start > last.end - last.start ? next : last;
      const margins = last.margins && next.margins && ([last.margins[0], next.margins[1]] as const);
      const [start, end] = [last.start, next.end];
      result[result.length - 1] = { start, end, value: text.slice(start, end), kind, origin, margins };
    }
  }
  return result;
}
