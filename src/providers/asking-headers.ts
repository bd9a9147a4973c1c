import type { Profile, RequestHead } from "./profile.js";

/** A request's target, with its profile's `askingHeaders` in the query. */
export function withHeadersInQuery({ askingHeaders }: Profile, { target, headers }: RequestHead): string {
  const asked = askingHeaders?.filter((name) => headers[name] !== undefined && !target.includes(`${name}=`));
  if (!asked?.length) return target;
  const query = new URLSearchParams(asked.map((name): [string, string] => [name, String(headers[name])]));
  return `${target}${target.includes("?") ? "&" : "?"}${query}`;
}

/** The request as its client sent it. */
export function withHeadersRestored<Head extends RequestHead>({ askingHeaders }: Profile, head: Head): Head {
  if (!askingHeaders) return head;
  const [path, search] = head.target.split("?");
  const query = new URLSearchParams(search);
  const asked = [...query].filter(([name]) => askingHeaders.includes(name));
  if (asked.length === 0) return head;
  for (const [name] of asked) query.delete(name);
  const target = query.size > 0 ? `${path}?${query}` : `${path}`;
  return { ...head, target, headers: { ...head.headers, ...Object.fromEntries(asked) } };
}
