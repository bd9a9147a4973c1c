import { isDeepStrictEqual } from "node:util";
import { parseRequest } from "../../cassettes/request.js";
import { messageFrom, type StoredMessage } from "../../cassettes/socket.js";
import type { Turn } from "../../cassettes/turn.js";
import type { StoredRequest } from "../../core/request.js";
import type { SocketMessage } from "../../core/socket.js";
import type { IgnoredField } from "../../matching/ignored-fields.js";
import type { Agreement, Matcher } from "../../matching/matcher.js";
import { SentRequest } from "../../matching/sent-request.js";
import { parseObject } from "../../protocols/common/lenient.js";
import { type Operation, resolveOperation } from "../../protocols/operation.js";
import { INCIDENTAL_FIELDS } from "../../protocols/socket.js";
import type { Surroundings } from "../../surroundings/surroundings.js";
import type { Call } from "../call.js";

const FOLDERS_REMEMBERED = 20;

const textOf = (message: StoredMessage): string => messageFrom(message).data.toString();

/** A message as a request to its socket's path, so that it is matched as one. */
export function asRequest({ provider, path }: StoredRequest, { type, data }: SocketMessage): StoredRequest {
  const raw = { provider, method: type, target: path, contentType: undefined, bytes: data };
  return parseRequest(raw).stored;
}

/** Where a socket's messages are the bodies of a format, they have its normal form. */
export function operationOfMessage(message: StoredRequest, handshake: Operation): Operation {
  if (!handshake.action?.socket?.emulation?.mirrorsHttp) return handshake;
  return resolveOperation({ ...message, method: "POST" }, handshake.routing);
}

/** How the messages of one socket are compared. */
export class MessageMatcher {
  constructor(
    readonly call: Call,
    readonly matcher: Matcher,
    private here: Surroundings,
  ) {}

  /** Whether a client that was sent the one has heard just what the other would have told it. */
  isSame(one: StoredMessage, other: StoredMessage): boolean {
    const isGreeting = (message: StoredMessage): boolean =>
      this.call.operation.action?.socket?.isGreeting?.(parseObject(textOf(message)) ?? {}) === true;
    return isDeepStrictEqual(one[2], other[2]) || (isGreeting(one) && isGreeting(other));
  }

  /** In a protocol that is not known, any message may. */
  endsAnswer(message: StoredMessage): boolean {
    return this.call.operation.action?.socket?.emulation?.isLast({ data: textOf(message) }) ?? true;
  }

  /** A working folder that one message states holds for the later ones too. */
  sent(message: SocketMessage): SentRequest {
    const request = asRequest(this.call.content.stored, message);
    const sent = new SentRequest(request, operationOfMessage(request, this.call.operation), this.here);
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
        if (!INCIDENTAL_FIELDS.includes(entry) || path.length !== 2) return isByOrder;
        ids.push({ entry, isDefault: false, path: [...path], recorded: one, sent: other });
        return true;
      });
    return agreement && { ...agreement, ignored: [...agreement.ignored, ...ids] };
  }
}
