import { transientFailureOf } from "../../cassettes/failures.js";
import { readTake } from "../../cassettes/overview.js";
import { CASSETTE_VERSION, type Cassette, type Take } from "../../cassettes/schema.js";
import { streamOf } from "../../cassettes/stream.js";
import { takeBody } from "../../cassettes/take.js";
import { tryParse } from "../../core/json.js";
import type { StoredRequest } from "../../core/request.js";
import { asObject } from "../../protocols/common/lenient.js";

export interface KeepOptions {
  readonly overwrite: boolean;
  readonly keepFailures: boolean;
  /** Told why a take is left out, rather than replace a better one. */
  readonly onWorse: (reason: string) => void;
  /** When recording began, in milliseconds since the epoch. Takes from before it are the old ones. */
  readonly since: number;
}

/** Why `take` must not replace `old`, if it must not. */
function shortfall(request: StoredRequest, take: Take, old: Take): string | undefined {
  if (old.status >= 400 || transientFailureOf(request, old)) return undefined;
  // Some providers answer 400 or 402 when the credit runs out.
  const failure = take.status >= 400 ? `status ${take.status}` : transientFailureOf(request, take);
  if (failure) return failure;
  const isEmpty = ({ frames }: Take): boolean => frames.length === 0;
  if (isEmpty(take) && !isEmpty(old) && take.status === 200) return "an empty body";
  const isError = (one: Take): boolean => Boolean(asObject(tryParse(takeBody(one).toString())).error);
  if (isError(take) && !isError(old)) return "an error in the body";
  const stream = streamOf(request, take);
  if (!stream || stream.follower.end) return undefined;
  // Several compatible APIs end with a finish reason, and no [DONE].
  const isFinished = (one: Take): boolean => {
    const { choices } = readTake(request, one).answer;
    return choices.length > 0 && choices.every(({ finish }) => finish);
  };
  return (streamOf(request, old)?.follower.end || isFinished(old)) && !isFinished(take)
    ? "no terminal event"
    : undefined;
}

/** The cassette with one more take, or `undefined` if that take adds nothing. */
export function withTake(
  current: Cassette | undefined,
  request: StoredRequest,
  take: Take,
  { overwrite, keepFailures, since, onWorse }: KeepOptions,
): Cassette | undefined {
  if (!current) return { version: CASSETTE_VERSION, request, takes: [take] };
  const timeOf = ({ recordedAt }: Take): number => Date.parse(recordedAt ?? "");
  const isNew = (other: Take): boolean => timeOf(other) >= since && timeOf(other) <= Date.now();
  // A cut take is never played beside a whole one, and only the latest is worth having.
  const whole = current.takes.filter(({ ending }) => ending !== "cut");
  if (take.ending === "cut") return whole.length ? undefined : { ...current, takes: [take] };
  // A failure replaces only failures.
  const reasons = whole.map((other) =>
    overwrite && !isNew(other) ? shortfall(request, take, other) : undefined,
  );
  const reason = reasons.find(Boolean);
  if (reason && !keepFailures) {
    onWorse(reason);
    return undefined;
  }
  const kept = whole.filter((other, index) => !overwrite || isNew(other) || reasons[index]);
  // Takes stand in the order that their requests came, whichever finished first.
  const later = kept.findIndex((other) => isNew(other) && timeOf(other) > timeOf(take));
  return {
    ...current,
    request: kept.length ? current.request : request,
    takes: kept.toSpliced(later === -1 ? kept.length : later, 0, take),
  };
}
