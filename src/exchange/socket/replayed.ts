import type { StoredMessage } from "../../cassettes/socket.js";
import { playedTakes } from "../../cassettes/summary.js";
import { reportMiss, usageReporter } from "../../cassettes/usage.js";
import { describeChanges, listChanges } from "../../changes/description.js";
import { gistOf } from "../../changes/gist.js";
import { nearestOf, workingSuggestion } from "../../changes/nearest.js";
import { Refusal } from "../../core/errors.js";
import { plural } from "../../core/printable.js";
import { CLOSE_CODES, closeMessage } from "../../core/socket.js";
import { type Recording, recordingsIn } from "../../sources/socket/recording.js";
import {
  type Ambiguous,
  type Candidate,
  type Crossed,
  candidateOf,
  type SocketMiss,
  SocketReplay,
  type Unexpected,
} from "../../sources/socket/replay.js";
import type { Opened, Source } from "../../sources/source.js";
import type { Session } from "./arrival.js";

const MISS_CODE = "cassette_miss";
const EXCERPT_LENGTH = 100;

/** The recordings that one scope has played. */
class Played extends Set<string> {
  static nameOf({ file, index }: Recording): string {
    return `${index} ${file.path}`;
  }
}

/** The replays of one scope that are open. Each tells what it is held up by, if anything. */
class OpenReplays extends Set<() => string | undefined> {
  problems(): string[] {
    return [...this].flatMap((problem) => problem() ?? []);
  }
}

const timeOf = (text: string | undefined): number => Date.parse(text ?? "") || 0;
const latestRunFirst = (one: Recording, other: Recording): number =>
  timeOf(other.session.run) - timeOf(one.session.run);

/**
 * In each cassette, those not yet played come first, in the order of recording. Then the last repeats.
 * The latest run goes before the others, which may be of tests that have changed since.
 */
function candidatesFor({ fits, cassettes, scope }: Session): Candidate[] {
  const played = scope.resource(Played);
  return fits.flatMap((fit) => {
    const all = recordingsIn(fit.file, playedTakes(cassettes.store.takesOf(fit.file)));
    // A session that was recorded again has kept the place of the old one.
    all.sort((one, other) => timeOf(one.take.recordedAt) - timeOf(other.take.recordedAt));
    const fresh = all.filter((one) => !played.has(Played.nameOf(one))).sort(latestRunFirst);
    const inOrder = new Set([...fresh, ...all.toReversed().sort(latestRunFirst)]);
    return [...inOrder].map((recording) => candidateOf(recording, fit, scope.settings.folder));
  });
}

const socketOf = ({ call }: Session): string => `WebSocket /${call.profile.name}${call.content.stored.path}`;
const placeOf = ({ file, index }: Recording, { cassettes }: Session): string =>
  `session ${index + 1} of ${cassettes.store.label(file.path)}`;

function explainDoubt(miss: Crossed | Ambiguous, session: Session): string {
  const cause =
    miss.kind === "crossed"
      ? `The client's messages fit ${placeOf(miss.fitting, session)}, but it has already been sent other messages, from ${placeOf(miss.played, session)}.`
      : `Sessions in other folders fit, and answer differently: ${miss.recordings.map((one) => placeOf(one, session)).join(", ")}.`;
  return `tokentape cannot tell what to answer on the ${socketOf(session)}. ${cause} Record the test in its own folder.`;
}

function problemOf({ awaited }: SocketReplay, session: Session): string | undefined {
  const { entry } = session.response;
  // After a fault, a client has its reasons to say no more.
  if (!awaited || entry.fired.length > 0) return undefined;
  const { recording, count } = awaited;
  const [, , content] = recording.session.messages[recording.clientIndexes[count] as number] as StoredMessage;
  const message =
    typeof content === "string" ? entry.redactor.text(content).slice(0, EXCERPT_LENGTH) : "binary data";
  return (
    `The ${socketOf(session)} still waits for message ${count + 1} from the client, which in ${placeOf(recording, session)} begins: ${message}. ` +
    "Send that message, close the WebSocket, or record again."
  );
}

/** Not yet redacted. */
async function explain({ count, sent, recordings }: Unexpected, session: Session): Promise<string> {
  const {
    call,
    cassettes: { store },
    matcher: { matcher },
    response,
  } = session;
  const expected = recordings.flatMap((recording) => recording.expected(count) ?? []);

  const nearest = await nearestOf(expected, {
    sent,
    matcher,
    gist: gistOf(expected[0]?.request ?? call.content.stored, call.operation),
  });
  const changes =
    nearest && listChanges(describeChanges(nearest.contrast.changes(), response.entry.redactor));
  const suggestion = nearest && workingSuggestion(nearest.contrast, expected);
  const cause = nearest
    ? `The nearest is in ${store.label(nearest.contrast.turn.path)}, but ${changes}.`
    : `In ${store.label(recordings[0]?.file.path)} the client sends only ${plural(count, "message")}.`;
  return [
    `tokentape has no recording of message ${count + 1} on the ${socketOf(session)}.`,
    cause,
    ...(suggestion ? [`If that value cannot change the answer, set ${suggestion}.`] : []),
    `To have it answered, record ${call.profile.name} again.`,
  ].join(" ");
}

/** Fails the verdict, and a strict run. Resolves to what the client is to be told. */
async function noteMiss(
  { scope, services, response: { entry } }: Session,
  explanation: Promise<string> | string,
): Promise<string> {
  entry.source = "miss";
  if (scope.settings.strict) {
    services.totals.misses++;
    reportMiss();
  }
  entry.rawMessage = entry.redactor.text(await explanation);
  scope.report(entry.rawMessage);
  return entry.rawMessage;
}

async function endInMiss(miss: SocketMiss, replay: SocketReplay, session: Session): Promise<void> {
  const message = await noteMiss(
    session,
    miss.kind === "unexpected" ? explain(miss, session) : explainDoubt(miss, session),
  );
  const { body } = session.call.operation.style.error(404, message, { code: MISS_CODE }, "");
  replay.endWith([
    { from: "server", type: "text", data: Buffer.from(JSON.stringify({ type: "error", ...body })) },
    closeMessage("server", CLOSE_CODES.policy, message),
  ]);
}

function open(candidates: readonly Candidate[], session: Session): Opened {
  const { scope, sink, matcher, response, cassettes, services } = session;
  const played = scope.resource(Played);
  const onUse = usageReporter(cassettes.store.root, services.environment);
  const replay: SocketReplay = new SocketReplay(candidates, matcher, {
    chose(recording) {
      const name = Played.nameOf(recording);
      const isFresh = !played.has(name);
      played.add(name);
      response.entry.cassette = recording.file.path;
      onUse(recording.file.path);
      return () => isFresh && played.delete(name);
    },
    missed: (miss) => void endInMiss(miss, replay, session).catch((error) => response.failed(error)),
  });
  const openReplays = scope.resource(OpenReplays);
  const problem = (): string | undefined => problemOf(replay, session);
  openReplays.add(problem);
  // A client that hangs up early has what it wanted, as with any stream.
  response.signal.addEventListener("abort", () => openReplays.delete(problem));
  sink.onMessage((message) => {
    if (message.type === "close") openReplays.delete(problem);
    try {
      replay.receive(message);
    } catch (error) {
      response.failed(error);
    }
  });
  return replay.open();
}

/** The sessions that were recorded at a WebSocket's URL, or else the refusal that was. */
export function replayedSession(session: Session): Source | undefined {
  const {
    fits: [fit],
    cassettes,
    call,
    scope,
    sink,
  } = session;
  if (!fit) return undefined;
  const all = candidatesFor(session);
  if (all.length === 0) return cassettes.replays.source(fit, call, scope, false);
  const candidates = all.filter(
    ({
      recording: {
        session: { protocol },
      },
    }) => (protocol ? sink.protocols.includes(protocol) : true),
  );
  if (candidates.length === 0) {
    const recorded = `${cassettes.store.label(fit.file.path)} was recorded with the subprotocol ${all[0]?.recording.session.protocol}`;
    const message = `tokentape cannot answer this WebSocket: ${recorded}, which the client does not offer.`;
    const refuse = async (): Promise<never> => {
      throw new Refusal(404, await noteMiss(session, message), { code: MISS_CODE });
    };
    return { name: "miss", isStream: false, isLive: false, open: refuse };
  }
  // It is live in that its end is not known until the client has had its say.
  return {
    name: "cassette",
    isStream: true,
    isLive: true,
    loosened: fit.loosened,
    open: () => open(candidates, session),
  };
}
