import { passingFailureOf } from "../../cassettes/failures.js";
import { CASSETTE_VERSION, type Cassette, type StoredRequest, type Take } from "../../cassettes/schema.js";

export interface KeepOptions {
  readonly overwrite: boolean;
  /** When recording began, in milliseconds since the epoch. Takes from before it are the old ones. */
  readonly since: number;
}

const isGood = (take: Take): boolean => take.ending !== "cut" && !passingFailureOf(take);

/** The cassette with one more take, or `undefined` if that take adds nothing. */
export function withTake(
  current: Cassette | undefined,
  request: StoredRequest,
  take: Take,
  { overwrite, since }: KeepOptions,
): Cassette | undefined {
  if (!current) return { version: CASSETTE_VERSION, request, takes: [take] };
  const timeOf = ({ recordedAt }: Take): number => Date.parse(recordedAt ?? "");
  const isNew = (other: Take): boolean => timeOf(other) >= since && timeOf(other) <= Date.now();
  // A cut take is never played beside a whole one, and only the latest is worth having.
  const whole = current.takes.filter(({ ending }) => ending !== "cut");
  if (take.ending === "cut") return whole.length ? undefined : { ...current, takes: [take] };
  // A failure replaces only failures.
  const kept = whole.filter((other) => !overwrite || isNew(other) || (isGood(other) && !isGood(take)));
  // Takes stand in the order that their requests came, whichever finished first.
  const later = kept.findIndex((other) => isNew(other) && timeOf(other) > timeOf(take));
  return {
    ...current,
    request: kept.length ? current.request : request,
    takes: kept.toSpliced(later === -1 ? kept.length : later, 0, take),
  };
}
