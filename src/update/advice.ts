import type { MatchSettings } from "../matching/matcher.js";
import type { Call } from "../sources/call.js";
import type { Cassettes } from "../sources/look-up.js";
import { askedBy, type Judgement, judge } from "./carry.js";
import { pairElsewhere, pairInOwnFolder } from "./pairing.js";

/** What an update would make of a request that has missed. */
export async function wouldUpdate(
  call: Call,
  { folder, match }: { readonly folder: string; readonly match?: MatchSettings | undefined },
  cassettes: Cassettes,
): Promise<Judgement | undefined> {
  if (match?.by === "order" || call.content.stored.upgrade) return undefined;
  const { store } = cassettes;
  await store.scan();
  const asked = askedBy(call, match, cassettes);
  const asker = { store, folder, isFree: () => true, mayHaveBeen: () => true };
  const pairing = pairInOwnFolder(asked, asker) ?? pairElsewhere(asked, asker);
  return pairing && judge(pairing, call);
}
