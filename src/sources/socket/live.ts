import type { AudioSpool } from "../../cassettes/audio-file.js";
import type { SocketSession } from "../../cassettes/schema.js";
import { saidByClient, sessionOf } from "../../cassettes/socket.js";
import type { RawTake } from "../../cassettes/take.js";
import type { Turn } from "../../cassettes/turn.js";
import { SWITCHING_PROTOCOLS } from "../../core/socket.js";
import type { Fit } from "../../matching/ranking.js";
import { yieldToRequests } from "../../support/slices.js";
import { recordedInFor } from "../../surroundings/surroundings.js";
import type { Recorder } from "../live/recorder.js";
import { wholeTakes } from "../live/take-policy.js";
import { type Cassettes, requestOf } from "../look-up.js";
import type { Source } from "../source.js";
import { messageMatcherFor, RecordedSession, recordingsIn, type SessionContext } from "./recording.js";
import { relay } from "./relay.js";
import { supersededBy } from "./superseded.js";
import { shakeHands } from "./upstream.js";

/** The takes of earlier runs that a session of this run has taken the place of. */
const replaced = new WeakMap<Recorder, Set<string>>();

/** The index of the take from an earlier run that this session takes the place of, if there is one. */
function takeToReplace(
  session: SocketSession | undefined,
  file: Turn,
  context: SessionContext,
  recorder: Recorder,
): number | undefined {
  const { startedAt, store } = context.services.cassettes as Cassettes;
  const claimed = replaced.get(recorder) ?? new Set();
  replaced.set(recorder, claimed);
  const takes = wholeTakes(file.takes());
  const earlier = recordingsIn(file, takes, store.root).filter(
    ({ take, name }) => !(Date.parse(take.recordedAt ?? "") >= startedAt) && !claimed.has(name),
  );
  const now = session && earlier[0] && new RecordedSession(file, -1, earlier[0].take, session, store.root);
  const old = now && supersededBy(now, earlier, () => messageMatcherFor(context));
  const index = old?.index ?? takes.findIndex(({ socket }) => !socket);
  // Under --overwrite no earlier take counts.
  if (index === -1 || !recorder.keeper.useOf(file, index)) return undefined;
  if (old) claimed.add(old.name);
  return index;
}

/** Relays a session, and has it stored. `fit` is the cassette that its handshake matches. */
export function liveSession(context: SessionContext, recorder: Recorder, fit: Fit | undefined): Source {
  const { call, scope, client, services } = context;
  const { store, finder, here, startedAt } = services.cassettes as Cassettes;
  const { folder, match, keepFailures } = scope.settings;
  const outbound = recorder.outboundOf(call);
  const request = requestOf(call, finder.matcherFor(match));
  const notStored = (reason: string): void =>
    recorder.tell(
      call,
      `The WebSocket /${request.provider}${request.path} is relayed but not stored: ${reason}`,
    );

  const keep = async (taken: RawTake, spool: AudioSpool | undefined): Promise<void> => {
    await spool?.finish();
    const audio = spool?.size ? { audio: spool.name } : undefined;
    const session =
      taken.status === SWITCHING_PROTOCOLS ? { ...sessionOf(taken.pieces), ...audio } : undefined;
    const run = new Date(startedAt).toISOString();
    const raw = session
      ? {
          ...taken,
          session: { run, recordedIn: recordedInFor(saidByClient(session.messages), here), ...audio },
        }
      : taken;
    await yieldToRequests();
    // Another session may have changed it since this one opened.
    store.revision();
    const file =
      fit?.file.folder === folder
        ? store.turnsIn(folder).find(({ hash }) => hash === fit.file.hash)
        : undefined;
    const askedAgain = file && takeToReplace(session, file, context, recorder);
    const place = { folder, keepFailures, file, askedAgain, recordedIn: recordedInFor(request, here) };
    const exchange = { request, requestBytes: 0, headers: call.headers, profile: call.profile, raw };
    const write = (): Promise<string | undefined> =>
      recorder.keeper.keep(exchange, place, (reason) =>
        notStored(`${reason} (--keep-failures would keep it)`),
      );
    await (spool && audio ? store.writer.withAudio(folder, spool, write) : write());
  };
  const conclude = async (raw: RawTake | string, spool?: AudioSpool): Promise<void> => {
    if (typeof raw === "string") return notStored(raw);
    await recorder.keeper.track(keep(raw, spool));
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
