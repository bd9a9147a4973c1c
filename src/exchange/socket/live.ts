import { saidByClient, sessionOf } from "../../cassettes/socket.js";
import type { Summary } from "../../cassettes/store.js";
import type { RawTake } from "../../cassettes/take.js";
import { messageOf } from "../../core/errors.js";
import { SWITCHING_PROTOCOLS } from "../../core/socket.js";
import { messagesIn } from "../../framing/websocket.js";
import type { Recorder } from "../../sources/live/recorder.js";
import { wholeTakes } from "../../sources/live/take-policy.js";
import { Recording } from "../../sources/socket/recording.js";
import { relay } from "../../sources/socket/relay.js";
import { shakeHands } from "../../sources/socket/upstream.js";
import type { Source } from "../../sources/source.js";
import { recordedInFor } from "../../surroundings/surroundings.js";
import { requestOf } from "../look-up.js";
import type { Session } from "./arrival.js";

/** The takes of earlier runs that a session of this run has taken the place of. */
const replaced = new WeakMap<Recorder, Set<string>>();

/** The index of the take from an earlier run in which the client said the same, if there is one. */
function takeToReplace(
  raw: RawTake,
  file: Summary,
  session: Session,
  recorder: Recorder,
): number | undefined {
  const {
    cassettes: { store, startedAt },
    matcher,
  } = session;
  const claimed = replaced.get(recorder) ?? new Set();
  replaced.set(recorder, claimed);
  const isOpened = raw.status === SWITCHING_PROTOCOLS;
  const said = (isOpened ? raw.pieces : [])
    .flatMap(({ bytes }) => messagesIn(bytes))
    .filter(({ from, type }) => from === "client" && type !== "close");
  const index = wholeTakes(store.takesOf(file)).findIndex((take, place) => {
    if (!take.socket) return true;
    const isEarlier =
      !(Date.parse(take.recordedAt ?? "") >= startedAt) && !claimed.has(`${place} ${file.path}`);
    return isOpened && isEarlier && new Recording(file, place, take, take.socket).isRepeatedBy(said, matcher);
  });
  // Under --overwrite no earlier take counts.
  if (index === -1 || !recorder.keeper.useOf(file, index)) return undefined;
  claimed.add(`${index} ${file.path}`);
  return index;
}

/** A handshake does not tell which conversation is to come, so while recording every WebSocket goes live. */
export function liveSession(session: Session, recorder: Recorder): Source {
  const { call, scope, sink: client, services, cassettes, matcher, fits } = session;
  const { clock, environment } = services;
  const { folder } = scope.settings;
  session.authorizeLive();
  const outbound = recorder.outboundOf(call);
  const request = requestOf(call, matcher.matcher);
  const notStored = (reason: string): void =>
    recorder.tell(
      call,
      `The WebSocket /${request.provider}${request.path} is relayed but not stored: ${reason}`,
    );

  const withSession = (raw: RawTake): RawTake => {
    if (raw.status !== SWITCHING_PROTOCOLS) return raw;
    const recordedIn = recordedInFor(saidByClient(sessionOf(raw.pieces).messages), cassettes.here);
    return { ...raw, session: { run: new Date(cassettes.startedAt).toISOString(), recordedIn } };
  };
  const store = async (raw: RawTake): Promise<void> => {
    const own = fits.find(({ file }) => file.folder === folder && file.request.upgrade);
    // Another session may have changed it since this one opened.
    cassettes.store.revision();
    const [file] = cassettes.store.filesAt(own ? [own.file.path] : []);
    const askedAgain = file && takeToReplace(raw, file, session, recorder);
    const place = { folder, file, askedAgain, recordedIn: recordedInFor(request, cassettes.here) };
    const exchange = { request, requestBytes: 0, headers: call.headers, profile: call.profile, raw };
    await recorder.keeper.keep(exchange, place, (reason) =>
      notStored(`${reason} (--keep-failures would keep it)`),
    );
  };
  const conclude = async (raw: RawTake | string): Promise<void> => {
    try {
      if (typeof raw === "string") notStored(raw);
      else await store(withSession(raw));
    } catch (error) {
      recorder.keeper.failures.push(messageOf(error));
      notStored(messageOf(error));
    }
  };
  const open: Source["open"] = async (playing) => {
    const options = { client, playing, clock, recordedAt: new Date().toISOString(), conclude };
    return relay(await shakeHands(outbound, client, environment, playing.signal), options);
  };
  return { name: "live", isStream: true, isLive: true, open };
}
