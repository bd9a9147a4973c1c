import { transientFailureOf } from "../../cassettes/failures.js";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import { streamOf } from "../../cassettes/stream.js";
import { takeBody } from "../../cassettes/take.js";
import { errorMessage, parseObject } from "../../protocols/common/lenient.js";
import type { Operation } from "../../protocols/operation.js";

const IDS_AND_TIMES = /\b(?=[\w-]{0,80}\d)[\w-]{12,}|\b\d[\d.:]{0,20}(?:m?s|Z)\b/g;
/** Ids count here, since later requests may name them. */
const SECRETS_AND_NUMBERS = /\[REDACTED[^\]]{0,40}\]|\b\d+\b|(?<=\d{4}-\d\d-)\d\dT[\d:.]+Z?/g;

const errorInBody = (take: Take): unknown => parseObject(takeBody(take).toString())?.error;

/** What kind of error a take is, if it is one. Some providers answer 400 or 402 when the credit runs out. */
export function errorIn(operation: Operation, take: Take): string | undefined {
  if (take.status >= 400) return `status ${take.status}`;
  // Elsewhere, a field of that name may tell of a job that failed.
  const isInBody = operation.codec && errorInBody(take);
  return transientFailureOf(operation, take) ?? (isInBody ? "an error in the body" : undefined);
}

/** Whether two takes say the same, apart from what is new in every response. */
export function saysTheSame(operation: Operation, one: Take, other: Take): boolean {
  // A session is always stored anew, since its run decides its turn.
  if (one.socket || other.socket || one.ending === "open") return false;
  const gistOf = (take: Take): string => {
    const message = readTake(operation, take).answer.error ?? errorMessage(errorInBody(take));
    const text = message ?? takeBody(take).toString();
    const changing = errorIn(operation, take) ? IDS_AND_TIMES : SECRETS_AND_NUMBERS;
    return `${take.status} ${take.ending} ${text.replace(changing, "")}`;
  };
  return gistOf(one) === gistOf(other);
}

/** Why `take` must not replace `old`, if it must not. */
export function shortfall(operation: Operation, take: Take, old: Take): string | undefined {
  if (errorIn(operation, old)) return undefined;
  const error = errorIn(operation, take);
  if (error) return error;
  const isEmpty = ({ frames }: Take): boolean => frames.length === 0;
  if (isEmpty(take) && !isEmpty(old) && take.status === 200) return "an empty body";
  if (errorInBody(take) && !errorInBody(old)) return "an error in the body";
  const stream = streamOf(operation, take);
  if (!stream || stream.follower.end) return undefined;
  // Several compatible APIs end with a finish reason, and no [DONE].
  const isFinished = (one: Take): boolean => {
    const { choices } = readTake(operation, one).answer;
    return choices.length > 0 && choices.every(({ finish }) => finish);
  };
  return (streamOf(operation, old)?.follower.end || isFinished(old)) && !isFinished(take)
    ? "no terminal event"
    : undefined;
}
