import { saidByClient, sessionOf } from "../../cassettes/socket.js";
import type { RawTake } from "../../cassettes/take.js";
import type { Turn } from "../../cassettes/turn.js";
import { messageOf } from "../../core/errors.js";
import { SWITCHING_PROTOCOLS } from "../../core/socket.js";
import { messagesIn } from "../../framing/websocket.js";
import type { Fit } from "../../matching/ranking.js";
import { recordedInFor } from "../../surroundings/surroundings.js";
import type { Recorder } from "../live/recorder.js";
import { wholeTakes } from "../live/take-policy.js";
import { type Cassettes, requestOf } from "../look-up.js";
import type { Source } from "../source.js";
import { MessageMatcher, Recording, type SessionContext } from "./recording.js";
import { relay } from "./relay.js";
import { shakeHands } from "./upstream.js";

/** The takes of earlier runs that a session of this run has taken the place of. */
const replaced = new WeakMap<Recorder, Set<string>>();

/** The index of the take from an earlier run in which the client said the same, if there is one. */
function takeToReplace(
  raw: RawTake,
  file: Turn,
  context: SessionContext,
  recorder: Recorder,
): number | undefined {
  const { startedAt } = context.services.cassettes as Cassettes;
  const claimed = replaced.get(recorder) ?? new Set();
  replaced.set(recorder, claimed);
  const isOpened = raw.status === SWITCHING_PROTOCOLS;
  const said = (isOpened ? raw.pieces : [])
    .flatMap(({ bytes }) => messagesIn(bytes))
    .filter(({ from, type }) => from === "client" && type !== "close");
  const index = wholeTakes(file.takes()).findIndex((take, place) => {
    if (!take.socket) return true;
    const isEarlier =
      !(Date.parse(take.recordedAt ?? "") >= startedAt) && !claimed.has(`${place} ${file.path}`);
    return (
      isOpened &&
      isEarlier &&
      new Recording(file, place, take, take.socket).isRepeatedBy(said, new MessageMatcher(context))
    );
  });
  // Under --overwrite no earlier take counts.
  if (index === -1 || !recorder.keeper.useOf(file, index)) return undefined;
  claimed.add(`${index} ${file.path}`);
  return index;
}

/** Relays a session, and has it stored. `fit` is the cassette that its handshake matches. */
export function liveSession(context: SessionContext, recorder: Recorder, fit: Fit | undefined): Source {
  const { call, scope, client, services } = context;
  const { store, finder, here, startedAt } = services.cassettes as Cassettes;
  const { folder, match } = scope.settings;
  const outbound = recorder.outboundOf(call);
  const request = requestOf(call, finder.matcherFor(match));
  const notStored = (reason: string): void =>
    recorder.tell(
      call,
      `The WebSocket /${request.provider}${request.path} is relayed but not stored: ${reason}`,
    );

  const keep = async (taken: RawTake): Promise<void> => {
    const said = taken.status === SWITCHING_PROTOCOLS && saidByClient(sessionOf(taken.pieces).messages);
    const run = new Date(startedAt).toISOString();
    const raw = said ? { ...taken, session: { run, recordedIn: recordedInFor(said, here) } } : taken;
    // Another session may have changed it since this one opened.
    store.revision();
    const file =
      fit?.file.folder === folder
        ? store.turnsIn(folder).find(({ hash }) => hash === fit.file.hash)
        : undefined;
    const askedAgain = file && takeToReplace(raw, file, context, recorder);
    const place = { folder, file, askedAgain, recordedIn: recordedInFor(request, here) };
    const exchange = { request, requestBytes: 0, headers: call.headers, profile: call.profile, raw };
    await recorder.keeper.keep(exchange, place, (reason) =>
      notStored(`${reason} (--keep-failures would keep it)`),
    );
  };
  const conclude = async (raw: RawTake | string): Promise<void> => {
    if (typeof raw === "string") return notStored(raw);
    await keep(raw).catch((error: unknown) => {
      recorder.keeper.failures.push(messageOf(error));
      notStored(messageOf(error));
    });
  };
  const open: Source["open"] = async (playing) => {
    const options = {
      client,
      playing,
      clock: services.clock,
      recordedAt: new Date().toISOString(),
      conclude,
    };
    return relay(await shakeHands(outbound, client, services.environment, playing.signal), options);
  };
  return { name: "live", isStream: true, isLive: true, open };
}
