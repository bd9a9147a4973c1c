// A model cannot know a secret that it was not sent. So who wrote a value first decides whether it is one.
import { findSecretNumber, findSecrets, type Search } from "./finder.js";
import type { FoundSecret, Secret } from "./kinds.js";
import { KnownValues } from "./known-values.js";
import { looksSecret } from "./values.js";

/** One string or number of a conversation. */
export interface Said {
  readonly text: string;
  readonly field: string;
  readonly isModels: boolean;
  readonly isNumber?: boolean;
}

export interface Survey {
  /** The secrets that the client sent in this conversation. */
  readonly own: readonly Secret[];
  /** What looks like a secret, but came from the model. */
  readonly spared: readonly string[];
}

/** `said` is in order. `search` accepts all that it finds, and has the values that the run knows. */
export function survey(said: readonly Said[], search: Search): Survey {
  const own = new Map<string, Secret>();
  const named = new Map<string, { found: FoundSecret; isClients: boolean }>();
  for (const { text, field, isModels, isNumber } of said) {
    const findings = isNumber ? [findSecretNumber(text, field, search)] : findSecrets(text, field, search);
    for (const found of findings) {
      if (!found || found.kind.includes("pattern")) continue;
      if (found.origin !== "client" || found.isRemembered)
        own.set(found.value, own.get(found.value) ?? found);
      else if (!named.get(found.value)?.isClients) named.set(found.value, { found, isClients: !isModels });
    }
  }

  const values = new KnownValues(Array.from(named.values(), ({ found }) => found));
  const isModelsFirst = new Map<string, boolean>();
  for (const { text, field, isModels } of named.size > 0 ? said : [])
    for (const { value } of values.find(text, field))
      if (!isModelsFirst.has(value)) isModelsFirst.set(value, isModels);

  const spared: string[] = [];
  for (const [value, { found, isClients }] of named) {
    // The model may be the one to say what the client's value is: it puts it in a field named `password`.
    const isNamed = isClients || (!found.isDoubtful && looksSecret(value));
    if (own.has(value)) continue;
    if (isNamed && !(isModelsFirst.get(value) ?? !isClients)) own.set(value, found);
    else spared.push(value);
  }
  return { own: [...own.values()], spared };
}
