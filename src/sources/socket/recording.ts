import { isUtf8 } from "node:buffer";
import type { Agreement, Matcher } from "../../cassettes/matcher.js";
import { SentRequest } from "../../cassettes/matching/binder.js";
import { comparableOf } from "../../cassettes/matching/comparable.js";
import type { IgnoredField } from "../../cassettes/matching/comparison.js";
import { recordedInFor, type Surroundings } from "../../cassettes/matching/surroundings.js";
import { parseRequest } from "../../cassettes/request.js";
import { CASSETTE_VERSION, type SocketSession, type Take } from "../../cassettes/schema.js";
import { messageFrom, type StoredMessage } from "../../cassettes/socket.js";
import { Summary } from "../../cassettes/summary.js";
import { lazy } from "../../core/lazy.js";
import type { StoredRequest } from "../../core/request.js";
import type { SocketMessage } from "../../core/socket.js";

/** Realtime clients make up a new one for each message. */
const EVENT_ID = "event_id";
const ID_FIELD = /(?:^|_)id$/;
const ID_VALUE = /(?<="(?!event_id)(?:\w{1,40}_)?id":\s?")[^"]+/g;

/** The ids that a server's messages give out, in the order in which they first come. */
export function idsIn(messages: readonly StoredMessage[]): unknown[] {
  const texts = messages.flatMap(([, from, content]) =>
    from === "server" && typeof content === "string" ? content : [],
  );
  return [...new Set(texts.flatMap((text) => text.match(ID_VALUE) ?? []))];
}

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
    private readonly here: Surroundings,
    private readonly isKnownFormat: boolean,
  ) {}

  sent(message: SocketMessage): SentRequest {
    return new SentRequest(comparableOf(asRequest(this.request, message)), this.here, this.isKnownFormat);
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
  private readonly recordedIn = lazy(() => {
    const texts = this.clientIndexes.map((index) => this.messageAt(index)).filter(({ data }) => isUtf8(data));
    const { request } = this.file;
    return recordedInFor({ ...request, body: texts.map((message) => asRequest(request, message)) });
  });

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
