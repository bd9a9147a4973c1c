// A cassette must recognise a secret that it does not hold. Whatever can do that can also confirm a guess,
// so the check of a value that could be guessed is slow to compute, and salted.
import { LRUCache } from "lru-cache";
import { lazy } from "./lazy.js";
import { sha256 } from "./sha256.js";

/** 52 bits, so two values never share a check by chance. It also makes a stand-in whole groups of base64. */
export const CHECK_LENGTH = 13;
/** 2 MiB and about 5 ms, which a replay pays once for each value. */
const SCRYPT_COST = { N: 2048, r: 8, p: 1 };

const slowChecks = lazy(
  () =>
    new LRUCache<string, string>({
      maxSize: 4_000_000,
      sizeCalculation: (_check, key) => key.length + 100,
    }),
);

/** With a salt it is the slow one. */
export function valueCheck(value: string, salt: string | undefined): string {
  if (salt === undefined) return sha256(value).slice(0, CHECK_LENGTH);
  let check = slowChecks().get(salt + value);
  if (!check) {
    const { scryptSync } = process.getBuiltinModule("node:crypto");
    check = scryptSync(value, `tokentape ${salt}`, 8, SCRYPT_COST).toString("hex").slice(0, CHECK_LENGTH);
    slowChecks().set(salt + value, check);
  }
  return check;
}
