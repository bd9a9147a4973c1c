import type { Gist } from "../changes/gist.js";
import { wordsIn } from "../changes/words.js";

/** How much more of one recording's own marks a request must bear than of the other's. */
const CLEAR_LEAD = 0.5;
const SHORT_VALUE = 64;
const known = new WeakMap<Gist, Set<string>>();

/** Its words, each pair of them, and each short value with its field. */
function marksOf(gist: Gist): Set<string> {
  let marks = known.get(gist);
  if (marks) return marks;
  marks = new Set();
  const history = gist.hasHistory ? gist.messages.map(({ text }) => text) : [];
  for (const left: [string, unknown][] = [["", [gist.request, history]]]; left.length > 0; ) {
    const [field, value] = left.pop() as [string, unknown];
    if (typeof value === "object" && value !== null) {
      for (const [name, item] of Object.entries(value))
        left.push([Array.isArray(value) ? field : name, item]);
    } else if (typeof value === "string" && (value.length > SHORT_VALUE || /[\s\P{ASCII}]/u.test(value))) {
      const words = wordsIn(value);
      for (const [index, word] of words.entries()) marks.add(word).add(`${words[index - 1] ?? ""} ${word}`);
    } else marks.add(typeof value === "string" ? value : `${field}=${value}`);
  }
  known.set(gist, marks);
  return marks;
}

/**
 * Whether a request is clearly a later form of `chosen`, and not of `rival`. Distance cannot say: an edit to what
 * two sub-agents share takes it equally far from both. So only what tells those two apart is looked at.
 */
export function isClearlyOf(request: Gist, chosen: Gist, rival: Gist): boolean {
  const borne = marksOf(request);
  const shareOf = (one: Gist, other: Gist): number | undefined => {
    const others = marksOf(other);
    const own = [...marksOf(one)].filter((mark) => !others.has(mark));
    return own.length > 0 ? own.filter((mark) => borne.has(mark)).length / own.length : undefined;
  };
  const [forChosen, forRival] = [shareOf(chosen, rival), shareOf(rival, chosen)];
  if (forChosen === undefined && forRival === undefined) return false;
  // One that only lacks what the other has is known by that lack.
  return (forChosen ?? 1 - (forRival as number)) - (forRival ?? 1 - (forChosen as number)) >= CLEAR_LEAD;
}
