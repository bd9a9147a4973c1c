import type { Take } from "../../cassettes/schema.js";
import type { Turn } from "../../cassettes/turn.js";
import type { Operation } from "../../protocols/operation.js";
import type { StorableExchange } from "./redaction-queue.js";
import { saysTheSame, shortfall } from "./take-quality.js";

export interface TakePolicy {
  readonly overwrite: boolean;
  readonly keepFailures: boolean;
  /** When recording began, in milliseconds since the epoch. Takes from before it are the old ones. */
  readonly since: number;
}

export interface Decision {
  /** Unset if the file is to stay as it is. */
  readonly takes?: Take[];
  /** Whether the take, or one that says the same, now has a place in the order of play. */
  readonly isPlayable: boolean;
  /** Why it is left out, where the user should know. */
  readonly leftOut?: string;
}

const timeOf = ({ recordedAt }: Take): number => Date.parse(recordedAt ?? "");

export function isFromThisRun(take: Take, { since }: TakePolicy): boolean {
  return timeOf(take) >= since && timeOf(take) <= Date.now();
}

/** A cut take is never played beside a whole one. */
export function wholeTakes(takes: readonly Take[]): Take[] {
  return takes.filter(({ ending }) => ending !== "cut");
}

/** What a turn's takes become. `askedAgain` is the index, among the whole ones, of a take that was asked again. */
export function decide(
  turn: Turn | undefined,
  { take, failure }: StorableExchange,
  operation: Operation,
  askedAgain: number | undefined,
  policy: TakePolicy,
): Decision {
  const whole = wholeTakes(turn?.takes() ?? []);
  const earlier = askedAgain === undefined ? undefined : whole[askedAgain];
  if (earlier && !turn?.isStale(earlier) && saysTheSame(operation, earlier, take))
    return { isPlayable: true };
  if (failure && !policy.keepFailures) return { isPlayable: false, leftOut: failure };
  // Only the latest cut take is worth having.
  if (take.ending === "cut") return { isPlayable: false, takes: whole.length > 0 ? undefined : [take] };

  const isOutdated = (other: Take): boolean =>
    other === earlier || (policy.overwrite && !isFromThisRun(other, policy));
  // A failure replaces only failures.
  const reasons = whole.map((other) => (isOutdated(other) ? shortfall(operation, take, other) : undefined));
  const leftOut = reasons.find(Boolean);
  if (leftOut && (earlier || !policy.keepFailures)) return { isPlayable: false, leftOut };
  if (earlier) return { isPlayable: true, takes: whole.map((other) => (other === earlier ? take : other)) };
  const kept = whole.filter((other, index) => !isOutdated(other) || reasons[index]);
  // Takes stand in the order that their requests came, whichever finished first.
  const lastBefore = kept.findLastIndex(
    (other) => !isFromThisRun(other, policy) || timeOf(other) <= timeOf(take),
  );
  return { isPlayable: true, takes: kept.toSpliced(lastBefore + 1, 0, take) };
}
