/** What the aliases stood for in recorded traffic. */
const ALIASES = new Map([["gemini-flash-latest", "gemini-3.6-flash"]]);

export const resolvedModel = (model: string): string => ALIASES.get(model) ?? model;

/** 2.5 for `gemini-2.5-flash`. Unknown for a tuned model, or an alias that is not listed. */
export function knownVersionOf(model: unknown): number | undefined {
  const digits = /gemini-(\d+(?:\.\d+)?)/.exec(resolvedModel(String(model)))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** An unknown model counts as 2.5, which demands less than 3. */
export const versionOf = (model: unknown): number => knownVersionOf(model) ?? 2.5;
