import { setTimeout as sleep } from "node:timers/promises";
import type { MissCause } from "../changes/miss-cause.js";
import type { LogEntry } from "../log/log-entry.js";
import { misplayedTakes, unplayedTakes } from "./exhaustive.js";
import type { Scope } from "./scope.js";

const POLL_MS = 5;
/** Finding who answers, and explaining a miss, may read every cassette. */
const LOOKUP_POLLS = 1000;
/** A response that nobody reads any more gets a moment to come to its fault, and a held one to hear from its client. */
const FAULT_POLLS = 100;

/** Whether a test should pass, whatever the code under test made of what it was sent. */
export interface Verdict {
  /** Whether there is no problem. */
  readonly ok: boolean;
  /** Each miss, fault that never struck and unused step, in words. */
  readonly problems: readonly string[];
  /** The cause of each miss among the problems. Unset if there is none. */
  readonly misses?: readonly MissCause[];
}

const isUnexplained = ({ source, rawMessage }: LogEntry): boolean =>
  source === "miss" && rawMessage === undefined;

const isBeingLookedUp = (entry: LogEntry): boolean =>
  isUnexplained(entry) || (entry.outcome === "streaming" && entry.source === undefined);

const awaitsFault = ({ outcome, planned, fired }: LogEntry): boolean =>
  outcome === "streaming" && planned.length > fired.length;

const problemsOfResources = ({ resources }: Scope): string[] =>
  resources.flatMap((resource) => resource.problems?.() ?? []);

/** A scope and those below it, less the ones that someone else judges. */
function familyOf(scope: Scope): Scope[] {
  return [scope, ...[...scope.children].filter((child) => !child.isJudgedApart).flatMap(familyOf)];
}

/** Waits, within bounds, for the requests that could still turn out to be a miss, to meet their fault or to go on. */
export async function settle(scope: Scope): Promise<void> {
  const waitWhile = async (hasPending: (one: Scope) => boolean, polls: number): Promise<void> => {
    for (let left = polls; left > 0 && familyOf(scope).some(hasPending); left--) await sleep(POLL_MS);
  };
  await waitWhile(({ entries }) => [...entries].some(isBeingLookedUp), LOOKUP_POLLS);
  await waitWhile(
    (one) => [...one.entries].some(awaitsFault) || problemsOfResources(one).length > 0,
    FAULT_POLLS,
  );
}

/** What is wrong in one scope as it stands, though nothing has been reported yet. */
export function pendingProblems(scope: Scope): string[] {
  const unexplained = [...scope.entries]
    .filter(isUnexplained)
    .map(({ provider, id }) => `tokentape has no cassette or rule for ${provider} request ${id}.`);
  return [
    ...unexplained,
    ...scope.faults.problems(),
    ...scope.rules.problems(),
    ...problemsOfResources(scope),
    ...misplayedTakes(scope),
    ...unplayedTakes(scope),
  ];
}

/** Misses, faults that never struck, unused steps and held streams, in a scope and those below it. */
export function verdictOf(scope: Scope, redact: (text: string) => string): Verdict {
  const found = familyOf(scope).flatMap((one) => [
    ...one.problems,
    ...(one.isClosed ? [] : pendingProblems(one)),
  ]);
  const misses = familyOf(scope).flatMap((one) => one.misses);
  return { ok: found.length === 0, problems: found.map(redact), ...(misses.length > 0 && { misses }) };
}
