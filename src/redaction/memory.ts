import { isGlobal, type Secret } from "./kinds.js";
import { KnownValues } from "./known-values.js";
import { looksSecret } from "./values.js";

const MOST_SECRETS = 2000;
const MOST_THREADS = 100;

const isTelling = ({ value, isDoubtful }: Secret): boolean => !isDoubtful && looksSecret(value);

/** The secrets that a run has met. It never changes. */
export class Memory {
  /** Those that may be sought outside their own conversation. */
  readonly values: KnownValues;

  constructor(readonly secrets: readonly Secret[] = []) {
    this.values = new KnownValues(secrets.filter(isTelling));
  }

  /** Itself, if it learns nothing. When it is full, the oldest after the first half are forgotten. */
  with(secrets: readonly Secret[]): Memory {
    const byValue = new Map(this.secrets.map((secret) => [secret.value, secret]));
    let hasLearned = false;
    for (const secret of secrets) {
      const known = byValue.get(secret.value);
      const threads = new Set([...(known?.threads ?? []), ...(secret.threads ?? [])]);
      const isSurer =
        !known || (isGlobal(secret) && !isGlobal(known)) || (isTelling(secret) && !isTelling(known));
      if (!isSurer && threads.size === (known.threads?.length ?? 0)) continue;
      if (threads.size === 0 && !isTelling(secret)) continue;
      const { value, kind, origin, isDoubtful } = isSurer ? secret : known;
      byValue.set(value, {
        value,
        kind,
        origin,
        isDoubtful,
        isRemembered: true,
        threads: [...threads].slice(-MOST_THREADS),
      });
      hasLearned = true;
    }
    const kept = [...byValue.values()].toSpliced(MOST_SECRETS / 2, byValue.size - MOST_SECRETS);
    return hasLearned ? new Memory(kept) : this;
  }
}
