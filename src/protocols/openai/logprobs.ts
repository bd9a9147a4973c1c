import { Random } from "../../core/random.js";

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

/** An entry for each delta. It is the likeliest of its `top`, whose chances add up to less than one. */
export function logprobsOf(pieces: readonly string[], top: unknown): TokenLogprob[] {
  const count = typeof top === "number" ? Math.min(top, 20) : 0;
  return pieces.map((token, index) => {
    const chance = 1 - 0.4 * new Random([token, index]).next() ** 2;
    const own = logprobOf(token, chance);
    const others = OTHER_TOKENS.filter((other) => other !== token)
      .slice(0, Math.max(count - 1, 0))
      .map((other, rank) => logprobOf(other, (1 - chance) / 2 ** (rank + 1)));
    return { ...own, top_logprobs: count > 0 ? [own, ...others] : [] };
  });
}
