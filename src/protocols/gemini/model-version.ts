/** 2.5 for `gemini-2.5-flash`. An alias or a tuned model counts as 2.5, which demands less than 3. */
export function versionOf(model: unknown): number {
  return Number(/gemini-(\d+(?:\.\d+)?)/.exec(String(model))?.[1] ?? 2.5);
}
