import { setTimeout as sleep } from "node:timers/promises";
import type { LogEntry } from "../log/log-entry.js";
import type { Scope } from "./scope.js";

const POLL_MS = 5;
/** Finding who answers, and explaining a miss, may read every cassette. */
const LOOKUP_POLLS = 1000;
/** A response that nobody reads any more gets a moment to come to its fault. */
const STRIKE_POLLS = 100;

const isUnexplained = ({ source, rawMessage }: LogEntry): boolean =>
  source === "miss" && rawMessage === undefined;
const isBeingLookedUp = (entry: LogEntry): boolean =>
  isUnexplained(entry) || (entry.outcome === "streaming" && entry.source === undefined);
const awaitsFault = ({ outcome, planned, fired }: LogEntry): boolean =>
  outcome === "streaming" && planned.length > fired.length;

/** Waits, within bounds, for the requests that could still turn out to be a miss or to meet their fault. */
export async function settle(scope: Scope): Promise<void> {
  const waitWhile = async (isPending: (entry: LogEntry) => boolean, polls: number): Promise<void> => {
    for (let left = polls; left > 0 && [...scope.entries].some(isPending); left--) await sleep(POLL_MS);
  };
  await waitWhile(isBeingLookedUp, LOOKUP_POLLS);
  await waitWhile(awaitsFault, STRIKE_POLLS);
}

/** Misses, and faults that never struck. */
export function problemsOf(scope: Scope): string[] {
  const unexplained = [...scope.entries]
    .filter(isUnexplained)
    .map(({ provider, id }) => `tokentape has no cassette or rule for ${provider} request ${id}.`);
  const unused = scope.rules.own
    .filter(({ rule, uses }) => uses === 0 && rule.faults?.length && (rule.chance ?? 1) === 1)
    .map(({ rule }) => `No request met the fault ${JSON.stringify(rule.faults)}.`);
  return [...scope.problems, ...unexplained, ...unused];
}
