import { messageFrom } from "../../cassettes/socket.js";
import { usageReporter } from "../../cassettes/usage.js";
import { CLOSE_CODES, closeMessage } from "../../core/socket.js";
import type { Fit } from "../../matching/ranking.js";
import type { Cassettes } from "../look-up.js";
import { type Explanation, missing, type Opened, type Playing, type Source } from "../source.js";
import { TakePositions } from "../take-positions.js";
import type { MessageMatcher } from "./message-matcher.js";
import { messageMatcherFor, type RecordedSession, recordingsIn, type SessionContext } from "./recording.js";
import { SocketReplay } from "./replay.js";
import { accountOf, placeOf, type SocketMiss, socketOf } from "./session-miss.js";

const EXCERPT_LENGTH = 100;

/** The names of the sessions that one scope has played. */
class Played extends Set<string> {}

/** The replays of one scope that are open. Each tells what it is held up by, if anything. */
class OpenReplays extends Set<() => string | undefined> {
  problems(): string[] {
    return [...this].flatMap((problem) => problem() ?? []);
  }
}

const timeOf = (text: string | undefined): number => Date.parse(text ?? "") || 0;

/**
 * Those not yet played come first, in the order of recording. Then the last repeats.
 * The latest run goes before the others, which may be of tests that have changed since.
 */
function inPlayingOrder(all: RecordedSession[], played: Played): RecordedSession[] {
  const latestRunFirst = (one: RecordedSession, other: RecordedSession): number =>
    timeOf(other.session.run) - timeOf(one.session.run);
  all.sort((one, other) => timeOf(one.take.recordedAt) - timeOf(other.take.recordedAt));
  const fresh = all.filter(({ name }) => !played.has(name)).sort(latestRunFirst);
  return [...new Set([...fresh, ...all.toReversed().sort(latestRunFirst)])];
}

/** One WebSocket, answered from the sessions of one cassette. */
class ReplayedSession {
  private readonly replay: SocketReplay;
  private readonly matcher: MessageMatcher;
  private readonly cassettes: Cassettes;

  constructor(
    recordings: readonly RecordedSession[],
    private readonly fit: Fit,
    private readonly context: SessionContext,
    private readonly playing: Playing,
  ) {
    const played = context.scope.resource(Played);
    this.cassettes = context.services.cassettes as Cassettes;
    this.matcher = messageMatcherFor(context);
    this.replay = new SocketReplay(recordings, fit, this.matcher, context.services.clock, {
      chose({ name }) {
        const isFresh = !played.has(name);
        played.add(name);
        return () => isFresh && played.delete(name);
      },
      missed: (miss) => void this.endInMiss(miss).catch((error) => playing.failed(error)),
      failed: (error) => playing.failed(error),
    });
  }

  open(): Opened {
    const { context, playing, replay, fit } = this;
    const { scope, client, services } = context;
    usageReporter(this.cassettes.store.root, services.environment)(fit.file.path);
    scope.resource(TakePositions).reserve(fit.file.path, Infinity);
    const openReplays = scope.resource(OpenReplays);
    const problem = (): string | undefined => this.problem();
    openReplays.add(problem);
    // A client that hangs up early has what it wanted, as with any stream.
    playing.signal.addEventListener("abort", () => {
      openReplays.delete(problem);
      replay.stop();
    });
    client.onMessage((message) => {
      if (message.type === "close") openReplays.delete(problem);
      replay.receive(message);
    });
    return replay.open();
  }

  private problem(): string | undefined {
    const { held } = this.replay;
    // After a fault, a client has its reasons to say no more.
    if (!held || this.playing.wasStruck) return undefined;
    const { recording, messages, audioBytes } = held;
    const [socket, place] = [socketOf(this.matcher), placeOf(recording, this.cassettes.store)];
    const next = recording.fromClient[messages];
    if (!next || audioBytes < next.audioBytes)
      return `The ${socket} still waits for audio from the client, after ${audioBytes} of the ${recording.whole.audioBytes} bytes in ${place}. Send it, close the WebSocket, or record again.`;
    const start = this.playing.redactor
      .text(messageFrom(next.message).data.toString())
      .slice(0, EXCERPT_LENGTH);
    return `The ${socket} still waits for message ${messages + 1} from the client, which in ${place} begins: ${start}. Send that message, close the WebSocket, or record again.`;
  }

  private async endInMiss(miss: SocketMiss): Promise<void> {
    const { call, scope } = this.context;
    const { playing, matcher, cassettes } = this;
    const explained = async (): Promise<Explanation> =>
      this.context.explain(accountOf(miss, matcher, cassettes.store, playing.redactor));
    const { status, message, details } = await playing.miss(explained(), scope.settings.strict);
    const { body } = call.operation.style.error(status, message, details, "");
    this.replay.endWith([
      { from: "server", type: "text", data: Buffer.from(JSON.stringify({ type: "error", ...body })) },
      closeMessage("server", CLOSE_CODES.policy, message),
    ]);
  }
}

/** The sessions in the cassette that a handshake has matched. Unset if it holds only refusals. */
export function replayedSession(context: SessionContext, fit: Fit): Source | undefined {
  const { scope, client, services } = context;
  const { store } = services.cassettes as Cassettes;
  const { file, loosened } = fit;
  const all = inPlayingOrder(recordingsIn(file, file.playedTakes(), store.root), scope.resource(Played));
  if (all.length === 0) return undefined;
  const offered = all.filter(({ session: { protocol } }) => !protocol || client.protocols.includes(protocol));
  if (offered.length === 0) {
    const message = `tokentape cannot answer this WebSocket: ${store.label(file.path)} was recorded with the subprotocol ${all[0]?.session.protocol}, which the client does not offer.`;
    return missing(async () => ({ message }), scope.settings.strict);
  }
  const open = (playing: Playing): Opened => new ReplayedSession(offered, fit, context, playing).open();
  // It is live in that its end is not known until the client has had its say.
  return {
    name: "cassette",
    isStream: true,
    isLive: true,
    file: file.path,
    isStale: file.hasStaleTake,
    loosened,
    open,
  };
}
