import { isDeepStrictEqual } from "node:util";
import { parseRequest } from "../../cassettes/request.js";
import type { SocketSession, Take } from "../../cassettes/schema.js";
import { messageFrom, type StoredMessage, saidByClient } from "../../cassettes/socket.js";
import { Turn } from "../../cassettes/turn.js";
import type { Clock } from "../../core/clock.js";
import { lazy } from "../../core/lazy.js";
import type { StoredRequest } from "../../core/request.js";
import type { SocketClient, SocketMessage } from "../../core/socket.js";
import type { IgnoredField } from "../../matching/ignored-fields.js";
import type { Agreement, Matcher } from "../../matching/matcher.js";
import { SentRequest } from "../../matching/sent-request.js";
import { parseObject } from "../../protocols/common/lenient.js";
import { type Operation, resolveOperation } from "../../protocols/operation.js";
import { MESSAGE_ID_FIELD } from "../../protocols/socket.js";
import { recordedInFor, type Surroundings } from "../../surroundings/surroundings.js";
import type { Call } from "../call.js";
import type { Cassettes, Taping, TapingScope } from "../look-up.js";

const FOLDERS_REMEMBERED = 20;

/** What a source of a whole session works with. */
export interface SessionContext {
  readonly call: Call;
  readonly scope: TapingScope;
  readonly client: SocketClient;
  readonly services: Taping & { readonly clock: Clock; readonly environment: NodeJS.ProcessEnv };
}

/** A message as a request to its socket's path, so that it is matched as one. */
function asRequest({ provider, path }: StoredRequest, { type, data }: SocketMessage): StoredRequest {
  const raw = { provider, method: type, target: path, contentType: undefined, bytes: data };
  return parseRequest(raw).stored;
}

/** Where a socket's messages are the bodies of a format, they have its normal form. */
function operationOfMessages(handshake: StoredRequest, operation: Operation): Operation {
  if (!operation.action?.socket?.emulation?.mirrorsHttp) return operation;
  return resolveOperation({ ...handshake, method: "POST", upgrade: undefined }, operation.routing);
}

/** How the messages of one socket are compared. */
export class MessageMatcher {
  readonly matcher: Matcher;
  private readonly call: Call;
  private here: Surroundings;

  constructor({ call, scope, services }: SessionContext) {
    const { finder, here } = services.cassettes as Cassettes;
    this.matcher = finder.matcherFor(scope.settings.match);
    this.call = call;
    this.here = here;
  }

  /** Whether a client that was sent the one has heard just what the other would have told it. */
  isSame([, , one]: StoredMessage, [, , other]: StoredMessage): boolean {
    const isGreeting = (content: unknown): boolean =>
      typeof content === "string" &&
      this.call.operation.action?.socket?.isGreeting?.(parseObject(content) ?? {}) === true;
    return isDeepStrictEqual(one, other) || (isGreeting(one) && isGreeting(other));
  }

  /** A working folder that one message states holds for the later ones too. */
  sent(message: SocketMessage): SentRequest {
    const { content, operation } = this.call;
    const sent = new SentRequest(
      asRequest(content.stored, message),
      operationOfMessages(content.stored, operation),
      this.here,
    );
    const known = (kind: "working" | "home"): string[] =>
      [...new Set(sent.folders(kind))].slice(0, FOLDERS_REMEMBERED);
    this.here = { ...this.here, working: known("working"), home: known("home") };
    return sent;
  }

  compare(recorded: Turn | undefined, sent: SentRequest): Agreement | undefined {
    const ids: IgnoredField[] = [];
    const isByOrder = this.matcher.settings.by === "order";
    const agreement =
      recorded &&
      this.matcher.compare(recorded, sent, (path, one, other) => {
        const entry = String(path.at(-1));
        if (entry !== MESSAGE_ID_FIELD || path.length !== 2) return isByOrder;
        ids.push({ entry, isDefault: false, path: [...path], recorded: one, sent: other });
        return true;
      });
    return agreement && { ...agreement, ignored: [...agreement.ignored, ...ids] };
  }
}

/** One recorded session. */
export class Recording {
  /** Where each of the client's messages is among all. */
  private readonly clientIndexes: readonly number[];
  readonly fromClient: readonly StoredMessage[];
  readonly name: string;
  readonly fromServer: readonly StoredMessage[];
  private readonly recordedIn = lazy(
    () => this.session.recordedIn ?? recordedInFor(saidByClient(this.session.messages)),
  );

  constructor(
    readonly file: Turn,
    /** Its place among the takes that play. */
    readonly index: number,
    readonly take: Take,
    readonly session: SocketSession,
  ) {
    this.clientIndexes = session.messages.flatMap(([, from], position) =>
      from === "client" ? position : [],
    );
    this.name = `${index} ${file.path}`;
    this.fromClient = session.messages.filter(([, from]) => from === "client");
    this.fromServer = session.messages.filter(([, from]) => from === "server");
  }

  /** How many messages the server sent before the client's that came after `count` others. */
  sentBefore(count: number): number {
    const index = this.clientIndexes[count];
    return index === undefined ? this.fromServer.length : index - count;
  }

  /** The client's message that came after `count` others. */
  expected(count: number): Turn | undefined {
    const message = this.fromClient[count];
    if (!message) return undefined;
    const { cassette, number, operation } = this.file;
    const request = asRequest(this.file.request, messageFrom(message));
    const stored = { request, recordedIn: this.recordedIn(), takes: [this.take] };
    return new Turn(cassette, number, stored, {
      operationOf: () => operationOfMessages(this.file.request, operation),
    });
  }

  /** Whether a session's client said just what this one's did. */
  isRepeatedBy(messages: readonly SocketMessage[], matcher: MessageMatcher): boolean {
    return (
      messages.length === this.clientIndexes.length &&
      messages.every((message, count) => matcher.compare(this.expected(count), matcher.sent(message)))
    );
  }
}

export function recordingsIn(file: Turn, takes: readonly Take[]): Recording[] {
  return takes.flatMap((take, index) => (take.socket ? new Recording(file, index, take, take.socket) : []));
}
