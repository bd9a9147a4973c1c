/** Makes a value on first use. Building every zod schema up front would double the time it takes to start. */
export function lazy<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
