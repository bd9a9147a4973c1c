import type { RawTake } from "../../cassettes/take.js";
import { systemClock as clock } from "../../core/clock.js";
import type { Connections } from "../../sources/live/connection.js";
import { Relay, type RelayOptions } from "../../sources/live/relay.js";
import type { AbortReason } from "../../sources/source.js";
import { TapeError } from "../../support/errors.js";

/** Relays one request that no client waits for, and resolves to the whole response. */
export function resend(
  connections: Connections,
  request: Pick<RelayOptions, "outbound" | "operation" | "dialect">,
  timeoutMs: number,
): Promise<RawTake> {
  const hangUp = new AbortController();
  const playing = { startedAt: clock.now(), signal: hangUp.signal };
  let timer: NodeJS.Timeout;
  return new Promise<RawTake>((resolve, reject) => {
    const giveUp = (reason: string): void => reject(new TapeError(reason));
    timer = setTimeout(giveUp, timeoutMs, `no whole answer within ${timeoutMs / 1000} s`);
    const conclude = async (take: RawTake | undefined): Promise<void> => take && resolve(take);
    const options = { ...request, playing, clock, onAbandoned: giveUp, onDamage: giveUp, conclude };
    new Relay(connections, options).reply.catch(reject);
  }).finally(() => {
    clearTimeout(timer);
    hangUp.abort("fault" satisfies AbortReason);
  });
}
