import { transientFailureOf } from "../../cassettes/failures.js";
import { readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import type { Turn, TurnContent } from "../../cassettes/turn.js";
import type { Profile } from "../../providers/profile.js";
import type { Resolved } from "../../providers/registry.js";
import type { Connections } from "../../sources/live/connection.js";
import type { RedactionQueue } from "../../sources/live/redaction-queue.js";
import { outboundFor } from "../../sources/live/target.js";
import { messageOf } from "../../support/errors.js";
import { changesBetween, type Drift } from "./changes.js";
import { resend } from "./resend.js";
import { inboundFor, reasonNotToResend } from "./resendable.js";

export interface ProbeResult {
  readonly outcome: "same" | "changed" | "updated" | "unchecked" | "skipped";
  readonly changes: readonly Drift[];
  /** Why it was skipped, not checked, or not updated. */
  readonly reason?: string;
}

export interface Probe {
  readonly turn: Turn;
  readonly cassette: Resolved<TurnContent>;
  readonly profile: Profile;
}

interface ProberOptions {
  readonly connections: Connections;
  readonly redaction: RedactionQueue;
  /** It holds the credentials. */
  readonly environment: NodeJS.ProcessEnv;
  readonly timeoutMs: number;
  /** Given only if changed answers are to be stored. Resolves to the reason, if this one is not. */
  readonly update: ((probe: Probe, outdated: Take, live: Take) => Promise<string | undefined>) | undefined;
}

export function comparableTakes({ operation, takes }: Resolved<TurnContent>): Take[] {
  return takes.filter(
    (take) => take.ending !== "cut" && take.ending !== "open" && !transientFailureOf(operation, take),
  );
}

export function reasonToSkip({ cassette }: Probe): string | undefined {
  const reason = reasonNotToResend(cassette.request, cassette.operation);
  return reason ?? (comparableTakes(cassette).length > 0 ? undefined : "it holds only failures or cut takes");
}

/** Why a live answer says nothing about the structure of a good one. */
function doubtAbout(
  { request, operation }: Probe["cassette"],
  live: Take,
  recorded: readonly Take[],
): string | undefined {
  const isNewRefusal = live.status === 400 && recorded.every(({ status }) => status !== 400);
  const mayLackHeader = isNewRefusal && request.query?.beta !== undefined;
  const failure = mayLackHeader
    ? "status 400, perhaps for want of a beta header, which cassettes do not hold"
    : transientFailureOf(operation, live);
  const said = failure && readTake(operation, live).answer.error;
  return said ? `${failure}: ${said}` : failure;
}

async function askAgain(
  { cassette: { request, operation }, profile }: Probe,
  options: ProberOptions,
): Promise<Take> {
  // Made just before it is sent, since a signature soon expires.
  const outbound = outboundFor(profile, inboundFor(request, operation), options.environment);
  const relayed = { outbound, operation, dialect: profile.dialect };
  const raw = await resend(options.connections, relayed, options.timeoutMs);
  const { headers, body } = outbound;
  return (await options.redaction.redact({ request, headers, requestBytes: body.length, profile, raw })).take;
}

/** Asks the provider again for one cassette, and compares the answer with the recorded take most like it. */
export async function probe(one: Probe, options: ProberOptions): Promise<ProbeResult> {
  const { operation } = one.cassette;
  const recorded = comparableTakes(one.cassette);
  let live: Take;
  try {
    live = await askAgain(one, options);
  } catch (error) {
    return { outcome: "unchecked", changes: [], reason: messageOf(error) };
  }
  const doubt = doubtAbout(one.cassette, live, recorded);
  if (doubt) return { outcome: "unchecked", changes: [], reason: doubt };

  const alike = recorded.filter(({ status }) => status === live.status);
  const { take, changes } = (alike.length > 0 ? alike : recorded)
    .map((other) => ({ take: other, changes: changesBetween(operation, other, live) }))
    .reduce((best, next) => (next.changes.length < best.changes.length ? next : best));
  if (changes.length === 0) return { outcome: "same", changes };
  if (!options.update) return { outcome: "changed", changes };
  const reason = await options.update(one, take, live).catch(messageOf);
  return reason ? { outcome: "changed", changes, reason } : { outcome: "updated", changes };
}
