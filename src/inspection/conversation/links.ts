import { fingerprint } from "../../support/fingerprint.js";
import { inSlices } from "../../support/slices.js";
import type { Position } from "../views.js";
import { type Digest, timeOf } from "./digest.js";
import { answerOf, contentKey, echoIn, partsOf } from "./echo.js";

/** Of the requests that look alike, only the latest are weighed. */
const MOST_CANDIDATES = 64;
/** A client that gives up sends its retry at once, and that can arrive before the first is seen to end. */
const OVERLAP_MS = 250;
const LONGEST_BACKOFF_MS = 120_000;

/** A request in its conversation. Two requests can follow the same one, so these form a tree. */
export interface Link {
  readonly digest: Digest;
  previous?: Link | undefined;
  /** The latest request that follows it. */
  next?: Link;
  isRetry: boolean;
}

/** From the first request up to this one. */
function pathTo(link: Link): Link[] {
  const path: Link[] = [];
  for (let at: Link | undefined = link; at; at = at.previous) path.push(at);
  return path.reverse();
}

/** The conversation that passes through a request. */
export function chainThrough(link: Link): Link[] {
  const chain = pathTo(link);
  for (let at = link.next; at; at = at.next) chain.push(at);
  return chain;
}

export function positionOf(link: Link): Position {
  const path = pathTo(link);
  return {
    conversation: (path[0] as Link).digest.id,
    turn: path.filter(({ isRetry }) => !isRetry).length,
    isRetry: link.isRetry,
    isLast: !link.next,
  };
}

function turnBefore(link: Link): Link | undefined {
  return pathTo(link).findLast(({ isRetry }) => !isRetry)?.previous;
}

function hasJustFailed({ digest, next }: Link, retry: Digest): boolean {
  const { totalMs = 0, marks = [] } = digest.attempts[0]?.view ?? {};
  const wait = timeOf(retry) - timeOf(digest) - totalMs;
  const hasFailed = !marks.includes("completed") && !marks.includes("streaming");
  const isSame =
    fingerprint(digest.references) === fingerprint(retry.references) || digest.model !== retry.model;
  return hasFailed && isSame && !next && wait > -OVERLAP_MS && wait < LONGEST_BACKOFF_MS;
}

/** Finds the request that each one carries on from, by its history and by the answer that it echoes. */
class Linker {
  private readonly byKey = new Map<number, Link[]>();
  /** The latest request of each conversation that a provider keeps. */
  private readonly lastStored = new Map<string, Link>();
  private readonly contentKeys = new Map<Link, number[]>();

  /** Lets later requests find this one. */
  offer(link: Link): void {
    const { group, prefixes, messages } = link.digest;
    const { id, choices = [] } = answerOf(link.digest) ?? {};
    const contents = choices.map(({ parts }) => contentKey(parts));
    const ids = [id, ...choices.flatMap(({ parts }) => parts.map((part) => part.id))].filter(Boolean);
    this.contentKeys.set(link, contents);
    const keys = [
      ...prefixes.slice(-1),
      ...ids.map((one) => fingerprint([group, one])),
      ...contents.map((content) => fingerprint([group, messages.at(-1)?.key, content])),
    ];
    for (const key of keys) {
      const links = this.byKey.get(key) ?? [];
      if (links.push(link) > MOST_CANDIDATES) links.shift();
      this.byKey.set(key, links);
    }
  }

  place(link: Link, findsRetries: boolean): void {
    const systemOf = ({ digest }: Link): string => digest.system.map(({ key }) => key).join();
    const alike = findsRetries ? this.find(link.digest.prefixes.at(-1)) : [];
    const twins = alike.filter((other) => systemOf(other) === systemOf(link));
    const failed = twins.findLast((twin) => hasJustFailed(twin, link.digest));
    const parent = failed ? undefined : this.parentOf(link);
    const repeated =
      failed ?? (parent && twins.findLast((twin) => !twin.next && turnBefore(twin) === parent));
    link.previous = repeated ?? parent;
    link.isRetry = repeated !== undefined;
    if (link.previous) link.previous.next = link;
    const { group, storedIn } = link.digest;
    if (storedIn) this.lastStored.set(`${group} ${storedIn}`, link);
  }

  private find(key: number | undefined): Link[] {
    return this.byKey.get(key ?? 0) ?? [];
  }

  private parentOf(link: Link): Link | undefined {
    const { group, provider, model, messages, prefixes, references, storedIn } = link.digest;
    const { start, end } = echoIn(link.digest);
    const content = contentKey(messages.slice(start, end).flatMap(({ view }) => partsOf(view)));
    const ids = messages
      .slice(start)
      .flatMap(({ view }) => [view.callId, ...(view.attachments ?? []).map(({ label }) => label)]);
    const echoes = (other: Link): boolean => this.contentKeys.get(other)?.includes(content) === true;
    const withId = (id: string | undefined): Link[] => (id ? this.find(fingerprint([group, id])) : []);
    const isSameModel = ({ digest }: Link): boolean => digest.provider === provider && digest.model === model;

    // Many conversations open with the same words, so those alone are not enough.
    const longestPrefix = prefixes.slice(0, -1).findLast((prefix) => this.byKey.has(prefix));
    const byHistory = this.find(longestPrefix).filter((other) => echoes(other) || isSameModel(other));
    const byEcho = this.find(fingerprint([group, messages[start - 1]?.key, content]));
    const byResponse = [
      ...references.flatMap(withId),
      this.lastStored.get(`${group} ${storedIn}`) ?? [],
    ].flat();
    // Ids such as call_1 recur, so one counts only if the request holds no other answer than its own.
    const byCall = ids.flatMap(withId).filter((other) => end === 0 || echoes(other));
    const weigh = (other: Link): number => {
      const found = [byResponse, byCall, byHistory].map((links) => links.includes(other));
      // Each sign outweighs all that follow it.
      return [echoes(other), ...found, isSameModel(other), !other.next].reduce(
        (weight, sign) => weight * 2 + Number(sign),
        0,
      );
    };
    // One that sent this same echo came after that answer, as when a failed request is sent again with a nudge.
    const isEchoOld = byHistory.some(({ digest }) => digest.messages.length > start);
    return [...new Set([...byHistory, ...byResponse, ...(isEchoOld ? [] : [...byEcho, ...byCall])])]
      .filter((other) => !(link.next || other === link) || !pathTo(other).includes(link))
      .sort((one, other) => weigh(one) - weigh(other))
      .at(-1);
  }
}

/** `isInOrder`: the digests are in the order of their requests, as in the log and unlike in a folder. */
export async function linkAll(digests: readonly Digest[], isInOrder: boolean): Promise<Link[]> {
  const links = digests.map((digest): Link => ({ digest, isRetry: false }));
  const linker = new Linker();
  if (!isInOrder) await inSlices(links, (link) => linker.offer(link));
  const byTime = (one: Link, other: Link): number => (timeOf(one.digest) || 0) - (timeOf(other.digest) || 0);
  await inSlices(isInOrder ? links : links.toSorted(byTime), (link) => {
    linker.place(link, isInOrder);
    if (isInOrder) linker.offer(link);
  });
  return links;
}
