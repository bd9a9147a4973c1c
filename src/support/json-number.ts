const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

export function isJsonNumber(text: string): boolean {
  return JSON_NUMBER.test(text);
}

/** The digits of a parsed number, also of one that is too long for a double. */
export function digitsOf(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  const digits = (value as { $integer?: unknown } | null | undefined)?.$integer;
  return typeof digits === "string" && Object.keys(value as object).length === 1 ? digits : undefined;
}
