import { fingerprint } from "../../support/fingerprint.js";

const OTHER_TOKENS = "the a to of and in is it that for on with as this at by or be not yes no".split(" ");

export interface Logprob {
  readonly token: string;
  readonly logprob: number;
  readonly bytes: readonly number[];
}

export interface TokenLogprob extends Logprob {
  readonly top_logprobs: readonly Logprob[];
}

function logprobOf(token: string, chance: number): Logprob {
  return { token, logprob: Math.log(chance), bytes: [...Buffer.from(token)] };
}

/** The token is the likeliest of its `count`, whose chances add up to less than one. */
function entryFor(token: string, count: number): TokenLogprob {
  const chance = 0.999 - 0.4 * (fingerprint(token) / 2 ** 53) ** 2;
  const own = logprobOf(token, chance);
  const others = OTHER_TOKENS.filter((other) => other !== token)
    .slice(0, Math.max(count - 1, 0))
    .map((other, rank) => logprobOf(other, (1 - chance) / 2 ** (rank + 1)));
  return { ...own, top_logprobs: count > 0 ? [own, ...others] : [] };
}

/** An entry for each delta, with the `top` likeliest tokens. */
export function logprobsOf(pieces: readonly string[], top: unknown): TokenLogprob[] {
  const count = typeof top === "number" ? Math.min(top, 20) : 0;
  // A long answer has few distinct deltas.
  const entries = new Map<string, TokenLogprob>();
  return pieces.map((token) => {
    const entry = entries.get(token) ?? entryFor(token, count);
    entries.set(token, entry);
    return entry;
  });
}
