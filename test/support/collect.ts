/** All the items of a stream or of a paged list, or of a promise of one. */
export async function collect(items) {
  const all = [];
  for await (const item of await items) all.push(item);
  return all;
}
