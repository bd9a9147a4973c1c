import { join } from "node:path";
import { type CarriedAudio, RecordedAudio } from "../../cassettes/audio-file.js";
import type { SocketSession, Take } from "../../cassettes/schema.js";
import { messageFrom, type StoredMessage, saidByClient } from "../../cassettes/socket.js";
import { Turn } from "../../cassettes/turn.js";
import type { Clock } from "../../core/clock.js";
import type { SocketClient, SocketMessage } from "../../core/socket.js";
import { lazy } from "../../support/lazy.js";
import { recordedInFor } from "../../surroundings/surroundings.js";
import type { Call } from "../call.js";
import type { Cassettes, Taping, TapingScope } from "../look-up.js";
import type { Explanation, SessionAccount } from "../source.js";
import { asRequest, MessageMatcher, operationOfMessage } from "./message-matcher.js";

/** What a source of a whole session works with. */
export interface SessionContext {
  readonly call: Call;
  readonly scope: TapingScope;
  readonly client: SocketClient;
  readonly services: Taping & { readonly clock: Clock; readonly environment: NodeJS.ProcessEnv };
  /** Adds what to do about a miss, and notes it for the run's summary. */
  explain(account: SessionAccount): Explanation;
}

export function messageMatcherFor({ call, scope, services }: SessionContext): MessageMatcher {
  const { finder, here } = services.cassettes as Cassettes;
  return new MessageMatcher(call, finder.matcherFor(scope.settings.match), here);
}

/** How much a client has sent. Its audio is one stream of bytes, which goes on beside its other messages. */
export interface ClientProgress {
  readonly messages: number;
  readonly audioBytes: number;
}

/** A message of the server, with what the client had sent by then, and when it had last sent anything. */
export interface ServerMessage {
  readonly message: StoredMessage;
  readonly after: ClientProgress;
  readonly since: number;
}

type Speech = CarriedAudio & { readonly message: SocketMessage; readonly start: number };

/** One recorded session. */
export class RecordedSession {
  readonly name: string;
  readonly audio: RecordedAudio;
  /** The client's messages that are not audio, each with how much audio came before it. */
  readonly fromClient: { readonly message: StoredMessage; readonly audioBytes: number }[] = [];
  readonly speech: Speech[] = [];
  readonly fromServer: ServerMessage[] = [];
  /** All that the client sent. */
  readonly whole: ClientProgress;
  /** When it last sent anything. */
  readonly lastHeardAt: number;
  private readonly recordedIn = lazy(
    () => this.session.recordedIn ?? recordedInFor(saidByClient(this.session.messages)),
  );

  constructor(
    readonly file: Turn,
    /** Its place among the takes that play. */
    readonly index: number,
    readonly take: Take,
    readonly session: SocketSession,
    root: string,
  ) {
    this.name = `${index} ${file.path}`;
    this.audio = new RecordedAudio(join(root, file.folder), session.audio);
    let [after, since] = [{ messages: 0, audioBytes: 0 }, take.headersAt];
    for (const stored of session.messages) {
      if (stored[1] === "server") {
        this.fromServer.push({ message: stored, after, since });
        continue;
      }
      const { messages, audioBytes } = after;
      const message = messageFrom(stored);
      const speech = this.audio.in(message);
      if (speech) this.speech.push({ ...speech, message, start: audioBytes });
      else this.fromClient.push({ message: stored, audioBytes });
      after = { messages: speech ? messages : messages + 1, audioBytes: audioBytes + (speech?.length ?? 0) };
      [since] = stored;
    }
    this.whole = after;
    this.lastHeardAt = since;
  }

  /** The client's message that came after `count` others, audio aside. */
  expected(count: number): Turn | undefined {
    const { message } = this.fromClient[count] ?? {};
    return message && this.asTurn(messageFrom(message));
  }

  /** A message of its client, in the form that matching takes. */
  asTurn(message: SocketMessage): Turn {
    const { cassette, number, operation } = this.file;
    const request = asRequest(this.file.request, message);
    const stored = { request, recordedIn: this.recordedIn(), takes: [this.take] };
    return new Turn(cassette, number, stored, { operationOf: () => operationOfMessage(request, operation) });
  }
}

export function recordingsIn(file: Turn, takes: readonly Take[], root: string): RecordedSession[] {
  return takes.flatMap((take, index) =>
    take.socket ? new RecordedSession(file, index, take, take.socket, root) : [],
  );
}
