/** Every string in a JSON value, the names of fields aside. */
export function* stringsIn(value: unknown): Generator<string> {
  // Not by recursion: each string would be handed up through a generator for every level.
  for (const left = [value]; left.length > 0; ) {
    const next = left.pop();
    if (typeof next === "string") yield next;
    else if (typeof next === "object" && next !== null)
      for (const item of Object.values(next).reverse()) left.push(item);
  }
}

/** The files that a JSON value holds, as base64: bare, or in a data URL. */
export function inlineFilesIn(value: unknown): string[] {
  return Array.from(stringsIn(value), (text) => text.replace(/^data:[^,]{0,200},/, "")).filter(
    (data) => data.length >= 64 && !/[^\w+/=-]/.test(data),
  );
}
