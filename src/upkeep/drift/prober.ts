import { transientFailureOf } from "../../cassettes/failures.js";
import { readTake } from "../../cassettes/overview.js";
import { requestKey } from "../../cassettes/request.js";
import type { Cassette, Take } from "../../cassettes/schema.js";
import { buildTake } from "../../cassettes/take.js";
import type { CassetteWriter } from "../../cassettes/writer.js";
import { messageOf } from "../../core/errors.js";
import type { StoredRequest } from "../../core/request.js";
import { operationOf } from "../../providers/index.js";
import type { Profile } from "../../providers/profile.js";
import type { Redactor } from "../../redaction/redactor.js";
import type { Connections } from "../../sources/live/connection.js";
import type { Outbound } from "../../sources/live/outbound.js";
import { breachesOf } from "../check/contract.js";
import { type Change, changesBetween } from "./changes.js";
import { resend } from "./resend.js";
import { reasonNotToResend } from "./resendable.js";

export interface Verdict {
  readonly outcome: "same" | "changed" | "updated" | "unchecked" | "skipped";
  readonly changes: readonly Change[];
  /** Why it was skipped, not checked, or not updated. */
  readonly reason?: string;
}

interface ProberOptions {
  readonly connections: Connections;
  readonly redactor: Redactor;
  readonly timeoutMs: number;
  /** Given only if changed answers are to be stored. */
  readonly writer: CassetteWriter | undefined;
}

export interface Probe {
  /** Inside the cassette folder. */
  readonly path: string;
  readonly cassette: Cassette;
  readonly profile: Profile;
  readonly outbound: Outbound;
}

const isComparable = (request: StoredRequest, take: Take): boolean =>
  take.ending !== "cut" && !transientFailureOf(request, take);

export function reasonToSkip({ request, takes }: Cassette): string | undefined {
  const reason = reasonNotToResend(request);
  return (
    reason ??
    (takes.some((take) => isComparable(request, take)) ? undefined : "it holds only failures or cut takes")
  );
}

/** Why a live answer says nothing about the structure of a good one. */
function doubtAbout(request: StoredRequest, live: Take, recorded: readonly Take[]): string | undefined {
  const isNewRefusal = live.status === 400 && recorded.every(({ status }) => status !== 400);
  const mayLackHeader = isNewRefusal && request.query?.beta !== undefined;
  const failure = mayLackHeader
    ? "status 400, perhaps for want of a beta header, which cassettes do not hold"
    : transientFailureOf(request, live);
  const said = failure && readTake(request, live).answer.error;
  return said ? `${failure}: ${said}` : failure;
}

/** The new take stands where the first outdated one stood. Failures that were kept on purpose stay. */
function withReplacement(cassette: Cassette, outdatedStatus: number, live: Take): Cassette {
  const isOutdated = (take: Take): boolean =>
    isComparable(cassette.request, take) && take.status === outdatedStatus;
  const first = cassette.takes.findIndex(isOutdated);
  const others = cassette.takes.filter((take) => !isOutdated(take));
  return { ...cassette, takes: others.toSpliced(Math.max(first, 0), 0, live) };
}

/** Asks the provider again for one cassette, and compares the answer with the recorded take most like it. */
export async function probe(
  { path, cassette, profile, outbound }: Probe,
  { connections, redactor, timeoutMs, writer }: ProberOptions,
): Promise<Verdict> {
  const { request } = cassette;
  const recorded = cassette.takes.filter((take) => isComparable(request, take));
  const operation = operationOf(request, profile);
  let live: Take;
  try {
    const raw = await resend(connections, { outbound, operation, dialect: profile.dialect }, timeoutMs);
    live = buildTake(raw, redactor.forRequest(request, outbound.headers), operation);
  } catch (error) {
    return { outcome: "unchecked", changes: [], reason: messageOf(error) };
  }
  const doubt = doubtAbout(request, live, recorded);
  if (doubt) return { outcome: "unchecked", changes: [], reason: doubt };

  const alike = recorded.filter(({ status }) => status === live.status);
  const { take, changes } = (alike.length > 0 ? alike : recorded)
    .map((other) => ({ take: other, changes: changesBetween(request, other, live) }))
    .reduce((best, next) => (next.changes.length < best.changes.length ? next : best));
  if (changes.length === 0) return { outcome: "same", changes };
  if (!writer) return { outcome: "changed", changes };

  const { answer } = readTake(request, live);
  const isNoAnswer = live.status >= 300 || answer.choices.length === 0 || answer.error !== undefined;
  if ((isNoAnswer && take.status < 300) || breachesOf(request, live, profile).length > 0)
    return { outcome: "changed", changes, reason: "the new take is an error, or is not a whole answer" };
  try {
    const isWritten = await writer.update(path, (current) =>
      current && requestKey(current.request) === requestKey(request)
        ? withReplacement(current, take.status, live)
        : undefined,
    );
    if (isWritten) return { outcome: "updated", changes };
    return { outcome: "changed", changes, reason: "the file changed in the meantime" };
  } catch (error) {
    return { outcome: "changed", changes, reason: messageOf(error) };
  }
}
