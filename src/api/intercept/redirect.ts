/** Where a request goes instead. */
export interface Redirect {
  readonly url: URL;
  /** Added to the request's own. */
  readonly headers: Readonly<Record<string, string>>;
}

/** Decides about one request, as it is made. With no redirect, it goes where it was going. */
export type Redirector = (url: URL) => Redirect | undefined;

/** Puts a wrapper in the place of `owner[name]`. Returns the way to undo that. */
export function replace<Owner, Name extends keyof Owner>(
  owner: Owner,
  name: Name,
  wrap: (original: Owner[Name]) => Owner[Name],
): () => void {
  const original = owner[name];
  const wrapper = wrap(original);
  owner[name] = wrapper;
  return () => {
    // Whoever has wrapped it since would lose their wrapper.
    if (owner[name] === wrapper) owner[name] = original;
  };
}

/** A redirected request's headers, from an object, a flat list or a list of pairs. The old host's name is left out. */
export function headersFor(
  { headers: added }: Redirect,
  own: object | null | undefined,
): Record<string, string | string[]> {
  const flat = (
    own && Symbol.iterator in own ? [...(own as Iterable<unknown>)] : Object.entries(own ?? {})
  ).flat();
  const headers: Record<string, string | string[]> = {};
  for (let index = 0; index < flat.length; index += 2) {
    const [name, value] = flat.slice(index, index + 2) as [string, string | undefined];
    if (value === undefined || /^(?:host|:authority|:scheme)$/i.test(name)) continue;
    headers[name] = Object.hasOwn(headers, name) ? [headers[name] ?? [], value].flat() : value;
  }
  return { ...headers, ...added };
}
