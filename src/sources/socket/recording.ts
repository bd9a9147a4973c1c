import { parseRequest } from "../../cassettes/request.js";
import { CASSETTE_VERSION, type SocketSession, type Take } from "../../cassettes/schema.js";
import { messageFrom, type StoredMessage, saidByClient } from "../../cassettes/socket.js";
import { Summary } from "../../cassettes/summary.js";
import { lazy } from "../../core/lazy.js";
import type { StoredRequest } from "../../core/request.js";
import type { SocketMessage } from "../../core/socket.js";
import { SentRequest } from "../../matching/binder.js";
import { comparableOf } from "../../matching/comparable.js";
import type { IgnoredField } from "../../matching/comparison.js";
import type { Agreement, Matcher } from "../../matching/matcher.js";
import type { Operation } from "../../protocols/operation.js";
import { recordedInFor, type Surroundings } from "../../surroundings/surroundings.js";

/** Realtime clients make up a new one for each message. */
const EVENT_ID = "event_id";
const ID_FIELD = /(?:^|_)id$/;
const FOLDERS_REMEMBERED = 20;

/** A message as a request to its socket's path, so that it is matched as one. */
function asRequest({ provider, path }: StoredRequest, { type, data }: SocketMessage): StoredRequest {
  const raw = { provider, method: type, target: path, contentType: undefined, bytes: data };
  return parseRequest(raw).stored;
}

/** How the messages of one socket are compared. */
export class MessageMatcher {
  constructor(
    readonly matcher: Matcher,
    private readonly request: StoredRequest,
    private readonly operation: Operation,
    private here: Surroundings,
    private readonly isKnownFormat: boolean,
  ) {}

  /** A working folder that one message states holds for the later ones too. */
  sent(message: SocketMessage): SentRequest {
    const sent = new SentRequest(
      comparableOf(asRequest(this.request, message), this.operation),
      this.here,
      this.isKnownFormat,
    );
    const known = (kind: "working" | "home"): string[] =>
      [...new Set(sent.folders(kind))].slice(0, FOLDERS_REMEMBERED);
    this.here = { ...this.here, working: known("working"), home: known("home") };
    return sent;
  }

  /** `isSameId` says whether two ids that servers gave out stand for the same thing. */
  compare(
    recorded: Summary | undefined,
    sent: SentRequest,
    isSameId?: (recorded: unknown, sent: unknown) => boolean,
  ): Agreement | undefined {
    const ids: IgnoredField[] = [];
    const isByOrder = this.matcher.settings.by === "order";
    const agreement =
      recorded &&
      this.matcher.compare(recorded, sent, (path, one, other) => {
        const entry = String(path.at(-1));
        const isId = entry === EVENT_ID ? path.length === 2 : ID_FIELD.test(entry) && isSameId?.(one, other);
        if (!isId) return isByOrder;
        ids.push({ entry, isDefault: false, path: [...path], recorded: one, sent: other });
        return true;
      });
    return agreement && { ...agreement, ignored: [...agreement.ignored, ...ids] };
  }
}

/** One recorded session. */
export class Recording {
  /** Where each of the client's messages is among all. */
  readonly clientIndexes: readonly number[];
  readonly fromServer: readonly StoredMessage[];
  private readonly recordedIn = lazy(
    () => this.session.recordedIn ?? recordedInFor(saidByClient(this.session.messages)),
  );

  constructor(
    readonly file: Summary,
    /** Its place among the takes that play. */
    readonly index: number,
    readonly take: Take,
    readonly session: SocketSession,
  ) {
    this.clientIndexes = session.messages.flatMap(([, from], position) =>
      from === "client" ? position : [],
    );
    this.fromServer = session.messages.filter(([, from]) => from === "server");
  }

  /** How many messages the server sent before the client's that came after `count` others. */
  sentBefore(count: number): number {
    const index = this.clientIndexes[count];
    return index === undefined ? this.fromServer.length : index - count;
  }

  /** The client's message that came after `count` others. */
  expected(count: number): Summary | undefined {
    const index = this.clientIndexes[count];
    if (index === undefined) return undefined;
    const { path, stamp } = this.file;
    const request = asRequest(this.file.request, this.messageAt(index));
    const head = {
      version: CASSETTE_VERSION,
      stamp,
      request,
      operation: this.file.operation,
      recordedIn: this.recordedIn(),
      earlier: undefined,
    } as const;
    return new Summary(path, head, () => [this.take]);
  }

  /** Whether a session's client said just what this one's did. */
  isRepeatedBy(messages: readonly SocketMessage[], matcher: MessageMatcher): boolean {
    return (
      messages.length === this.clientIndexes.length &&
      messages.every((message, count) => matcher.compare(this.expected(count), matcher.sent(message)))
    );
  }

  private messageAt(index: number): SocketMessage {
    return messageFrom(this.session.messages[index] as StoredMessage);
  }
}

export function recordingsIn(file: Summary, takes: readonly Take[]): Recording[] {
  return takes.flatMap((take, index) => (take.socket ? new Recording(file, index, take, take.socket) : []));
}
