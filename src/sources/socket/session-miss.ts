import { messageFrom, promptOfMessages } from "../../cassettes/socket.js";
import type { CassetteStore } from "../../cassettes/store.js";
import type { Turn } from "../../cassettes/turn.js";
import { type Change, distanceOf } from "../../changes/changes.js";
import { Contrast } from "../../changes/contrast.js";
import { describeChanges, listChanges } from "../../changes/description.js";
import { type Gist, gistOf } from "../../changes/gist.js";
import { workingSuggestion } from "../../changes/nearest.js";
import type { SocketMessage } from "../../core/socket.js";
import type { SentRequest } from "../../matching/sent-request.js";
import type { Redactor } from "../../redaction/redactor.js";
import { plural } from "../../support/printable.js";
import type { SessionAccount } from "../source.js";
import type { MessageMatcher } from "./message-matcher.js";
import type { RecordedSession } from "./recording.js";

/** A message of the client that is not the recorded one. `count` others came before it, audio aside. */
interface OtherMessage {
  readonly kind: "message";
  readonly count: number;
  readonly message: SocketMessage;
  readonly sent: SentRequest;
}

/** What a session cannot go on from. */
export interface SocketMiss {
  /** Those that agreed until then. The first was playing. */
  readonly recordings: readonly RecordedSession[];
  readonly cause:
    | OtherMessage
    | {
        readonly kind: "audio format";
        readonly recorded: SocketMessage;
        readonly message: SocketMessage;
        readonly sent: SentRequest;
      }
    | { readonly kind: "audio"; readonly audioBytes: number }
    | { readonly kind: "short audio"; readonly audioBytes: number }
    /** It fits a recording in which the client would have been sent something else by now. */
    | { readonly kind: "spliced"; readonly fitting: RecordedSession }
    | { readonly kind: "unplayable"; readonly reason: string };
}

const ANY_AUDIO = 'match.ignore: ["audio"]';

export function placeOf({ file, index }: RecordedSession, store: CassetteStore): string {
  return `session ${index + 1} of ${store.label(file.path)}`;
}

export function socketOf({ call }: MessageMatcher): string {
  const { provider, path } = call.content.stored;
  return `WebSocket /${provider}${path}`;
}

/** One recorded message, held against the client's. Where their protocol is known, that is in the user's own terms. */
function contrastOf(
  recording: RecordedSession,
  recorded: SocketMessage,
  { message, sent }: Pick<OtherMessage, "message" | "sent">,
  { matcher, call }: MessageMatcher,
): { contrast: Contrast<Turn>; changes: readonly Change[] } {
  const turn = recording.asTurn(recorded);
  const gistFor = ({ request, operation }: Turn | SentRequest, own: SocketMessage): Gist =>
    gistOf(request, operation, operation.codec ? undefined : promptOfMessages([own], call.operation));
  const contrast = new Contrast(
    turn,
    { sent, matcher, gist: gistFor(sent, message) },
    gistFor(turn, recorded),
  );
  // With no layout to go by, the fields that hold the words would be listed as well.
  const said = contrast.changes().filter(({ field }) => field === undefined);
  return { contrast, changes: said.length > 0 && !sent.operation.codec ? said : contrast.changes() };
}

export function accountOf(
  { cause, recordings }: SocketMiss,
  matcher: MessageMatcher,
  store: CassetteStore,
  redactor: Redactor,
): SessionAccount {
  const playing = recordings[0] as RecordedSession;
  const [socket, place, nearest] = [socketOf(matcher), placeOf(playing, store), playing.file.path];
  const only = (sentence: string): SessionAccount => ({ sentences: [sentence], changes: [] });
  if (cause.kind === "unplayable")
    return only(`tokentape cannot play ${place} on the ${socket}: ${cause.reason}`);
  if (cause.kind === "spliced") {
    return only(
      `tokentape cannot tell what to answer on the ${socket}. The client's messages fit ${placeOf(cause.fitting, store)}, but it has already been sent other messages, from ${place}. Record the test in its own folder.`,
    );
  }
  if (cause.kind === "audio" || cause.kind === "short audio") {
    const how = cause.kind === "audio" ? "differs" : "stops";
    const [before, after] = [`${playing.whole.audioBytes} bytes`, `${how} after ${cause.audioBytes} bytes`];
    return {
      sentences: [
        `tokentape has no recording of this audio, or binary data, on the ${socket}. It ${after}, of the ${before} in ${place}.`,
        `If any audio will do, as from a microphone, set ${ANY_AUDIO}.`,
      ],
      nearest,
      changes: describeChanges(
        [{ kind: "conversation", subject: "the audio", before, after, size: 1 }],
        redactor,
      ),
      suggestion: ANY_AUDIO,
    };
  }
  const others = recordings.flatMap((recording) => {
    if (cause.kind !== "message")
      return recording === playing ? contrastOf(playing, cause.recorded, cause, matcher) : [];
    const { message } = recording.fromClient[cause.count] ?? {};
    return message ? contrastOf(recording, messageFrom(message), cause, matcher) : [];
  });
  const [best] = others.toSorted((one, other) => distanceOf(one.changes) - distanceOf(other.changes));
  const opening = `tokentape has no recording of ${cause.kind === "message" ? `message ${cause.count + 1}` : "this audio"} on the ${socket}.`;
  if (!best)
    return only(`${opening} In ${place} the client sends only ${plural(playing.whole.messages, "message")}.`);
  const changes = describeChanges(best.changes, redactor);
  const suggestion = workingSuggestion(
    best.contrast,
    others.map(({ contrast }) => contrast.turn),
  );
  const sentences = [
    opening,
    `The nearest is in ${store.label(nearest)}, but ${listChanges(changes)}.`,
    ...(suggestion ? [`If that value cannot change the answer, set ${suggestion}.`] : []),
  ];
  return { sentences, nearest, changes, suggestion };
}
