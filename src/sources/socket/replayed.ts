import { usageReporter } from "../../cassettes/usage.js";
import { describeChanges, listChanges } from "../../changes/description.js";
import { gistOf } from "../../changes/gist.js";
import { nearestOf, workingSuggestion } from "../../changes/nearest.js";
import { plural } from "../../core/printable.js";
import { CLOSE_CODES, closeMessage } from "../../core/socket.js";
import type { Fit } from "../../matching/ranking.js";
import type { Cassettes } from "../look-up.js";
import { type Explanation, missing, type Opened, type Playing, type Source } from "../source.js";
import { TakePositions } from "../take-positions.js";
import { MessageMatcher, type Recording, recordingsIn, type SessionContext } from "./recording.js";
import { type SocketMiss, SocketReplay } from "./replay.js";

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
function inPlayingOrder(all: Recording[], played: Played): Recording[] {
  const latestRunFirst = (one: Recording, other: Recording): number =>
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
    recordings: readonly Recording[],
    private readonly fit: Fit,
    private readonly context: SessionContext,
    private readonly playing: Playing,
  ) {
    const played = context.scope.resource(Played);
    this.cassettes = context.services.cassettes as Cassettes;
    this.matcher = new MessageMatcher(context);
    this.replay = new SocketReplay(recordings, fit, this.matcher, {
      chose({ name }) {
        const isFresh = !played.has(name);
        played.add(name);
        return () => isFresh && played.delete(name);
      },
      missed: (miss) => void this.endInMiss(miss).catch((error) => playing.failed(error)),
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
    playing.signal.addEventListener("abort", () => openReplays.delete(problem));
    client.onMessage((message) => {
      if (message.type === "close") openReplays.delete(problem);
      try {
        replay.receive(message);
      } catch (error) {
        playing.failed(error);
      }
    });
    return replay.open();
  }

  private get socket(): string {
    const { provider, path } = this.context.call.content.stored;
    return `WebSocket /${provider}${path}`;
  }

  private placeOf({ file, index }: Recording): string {
    return `session ${index + 1} of ${this.cassettes.store.label(file.path)}`;
  }

  private problem(): string | undefined {
    const { awaited } = this.replay;
    // After a fault, a client has its reasons to say no more.
    if (!awaited || this.playing.wasStruck) return undefined;
    const { recording, count } = awaited;
    const content = recording.fromClient[count]?.[2];
    const start = typeof content === "string" ? this.playing.redactor.text(content) : "binary data";
    return (
      `The ${this.socket} still waits for message ${count + 1} from the client, which in ${this.placeOf(recording)} begins: ${start.slice(0, EXCERPT_LENGTH)}. ` +
      "Send that message, close the WebSocket, or record again."
    );
  }

  /** Not yet redacted. */
  private async explain({ count, sent, recordings, fitting }: SocketMiss): Promise<Explanation> {
    const playing = this.placeOf(recordings[0] as Recording);
    if (fitting) {
      const message = `tokentape cannot tell what to answer on the ${this.socket}. The client's messages fit ${this.placeOf(fitting)}, but it has already been sent other messages, from ${playing}. Record the test in its own folder.`;
      return { message };
    }
    const expected = recordings.flatMap((recording) => recording.expected(count) ?? []);
    const { call } = this.context;
    const gist = gistOf(expected[0]?.request ?? call.content.stored, call.operation);
    const contrast = (await nearestOf(expected, { sent, matcher: this.matcher.matcher, gist }))?.contrast;
    const suggestion = contrast && workingSuggestion(contrast, expected);
    const sentences = [
      `tokentape has no recording of message ${count + 1} on the ${this.socket}.`,
      contrast
        ? `The nearest is in ${this.cassettes.store.label(contrast.turn.path)}, but ${listChanges(describeChanges(contrast.changes(), this.playing.redactor))}.`
        : `In ${playing} the client sends only ${plural(count, "message")}.`,
      ...(suggestion ? [`If that value cannot change the answer, set ${suggestion}.`] : []),
      `To have it answered, record ${call.profile.name} again.`,
    ];
    return { message: sentences.join(" ") };
  }

  private async endInMiss(miss: SocketMiss): Promise<void> {
    const { call, scope } = this.context;
    const { status, message, details } = await this.playing.miss(this.explain(miss), scope.settings.strict);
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
  const all = inPlayingOrder(recordingsIn(file, file.playedTakes()), scope.resource(Played));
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
