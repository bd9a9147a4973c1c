import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { roundedMs } from "../core/clock.js";
import type { Framing } from "../core/framing.js";
import type { HeaderMap } from "../core/reply.js";
import type { StoredRequest } from "../core/request.js";
import { PROTOCOL_HEADER, SWITCHING_PROTOCOLS } from "../core/socket.js";
import { framingOf } from "../framing/index.js";
import { isAnsweredByModel, threadsOf } from "../protocols/common/by-model.js";
import type { Operation } from "../protocols/operation.js";
import { redactBody } from "../redaction/body.js";
import { cookiesToKeep, redactCookies } from "../redaction/cookies.js";
import type { Redactor } from "../redaction/redactor.js";
import { isSecretHeader, type Secret, secretsInHeaders, summaryOf } from "../redaction/secrets.js";
import type { CausingRequest, SocketSession, StoredFrame, Take } from "./schema.js";
import { redactedSession, sessionOf } from "./socket.js";

export interface TimedBytes {
  readonly at: number;
  readonly bytes: Buffer;
}

/** A response as it was seen: decompressed, not yet redacted. */
export interface RawTake extends Omit<Take, "headers" | "frames" | "socket"> {
  readonly headers: IncomingHttpHeaders;
  /** Whole frames for a stream, and both sides' for a WebSocket. For any other body, pieces as they came. */
  readonly pieces: readonly TimedBytes[];
  /** What a WebSocket's pieces do not tell. */
  readonly session?: Pick<SocketSession, "run" | "recordedIn" | "audio">;
  /** Requests that came in mid-stream, each after so many pieces. */
  readonly causes?: readonly {
    readonly after: number;
    readonly at: number;
    readonly cause: CausingRequest;
  }[];
}

/** These describe one connection or one encoding of the body, and are derived anew for each response. */
const TRANSPORT_HEADER =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|sec-websocket-.*|content-(?:length|encoding)|access-control-.*|x-tokentape-.*|:.*)$/;
/** These change with every call, or speak of the provider's edge network. */
const NOISY_HEADER =
  /^(?:date|server|via|vary|alt-svc|age|expires|nel|report-to|server-timing|strict-transport-security|content-(?:md5|digest|security-policy)|cf-.*|x-amz-cf-.*|x-envoy-.*|x-(?:content-type|frame)-options|x-xss-protection|x-robots-tag|(?:referrer|permissions)-policy)$/;
/** Pieces of an unframed body that come closer together than this were split by the network, not by the provider. */
const SAME_FRAME_MS = 20;

export function isTransportHeader(name: string): boolean {
  return TRANSPORT_HEADER.test(name);
}

export function selectHeaders(headers: IncomingHttpHeaders, keep: (name: string) => boolean): HeaderMap {
  const entries = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  return Object.fromEntries(
    entries.filter(([name, value]) => value !== undefined && keep(name)),
  ) as HeaderMap;
}

/** Joins the pieces of a body with no frames of its own, keeping real pauses and whole characters. */
function regroup(pieces: readonly TimedBytes[], isJson: boolean): TimedBytes[] {
  const whole = Buffer.concat(pieces.map(({ bytes }) => bytes));
  const isText = isUtf8(whole);
  const groups: TimedBytes[] = [];
  let start = 0;
  let end = 0;
  let groupAt = pieces[0]?.at ?? 0;
  pieces.forEach(({ at, bytes }, index) => {
    end += bytes.length;
    const next = pieces[index + 1];
    if (next) {
      if (next.at - groupAt < SAME_FRAME_MS) return;
      if (isText && ((whole[end] ?? 0) & 0xc0) === 0x80) return;
      if (isJson && !"\n}".includes(whole.toString("latin1", end - 1, end))) return;
      groupAt = next.at;
    }
    groups.push({ at, bytes: whole.subarray(start, end) });
    start = end;
  });
  return groups;
}

/** The same list if it holds no secret. A body with no framing means something only whole, and becomes one piece. */
export function redactPieces(
  { status }: Pick<Take, "status">,
  pieces: readonly TimedBytes[],
  redactor: Redactor,
  framing: Framing | undefined,
): readonly TimedBytes[] {
  const whole = (): TimedBytes => ({
    at: pieces.at(-1)?.at ?? 0,
    bytes: Buffer.concat(pieces.map(({ bytes }) => bytes)),
  });
  const frames = framing ? pieces : [whole()];
  const redacted = redactBody(
    frames.map(({ bytes }) => bytes),
    redactor,
    status >= 400,
    framing,
  );
  if (frames.every(({ bytes }, index) => bytes === redacted[index])) return pieces;
  return frames.map(({ at }, index) => ({ at, bytes: redacted[index] as Buffer }));
}

export function storedContent(bytes: Buffer): string | { base64: string } {
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

/** The take to store. `redactor` should know the request's secrets. `method` is the request's. */
export function buildTake(raw: RawTake, base: Redactor, operation: Operation, method?: string): Take {
  const { headers, headersAt, ending, pieces, causes = [], session, ...rest } = raw;
  const redactor = base.forResponse(raw);
  const framing = framingOf(raw, operation.framing);
  const socket = raw.status === SWITCHING_PROTOCOLS ? sessionOf(pieces, headers[PROTOCOL_HEADER]) : undefined;
  const redacted = socket ? [] : redactPieces(raw, pieces, redactor, framing);
  const grouped = framing ? redacted : regroup(redacted, /json/i.test(headers["content-type"] ?? ""));
  const frames = grouped.map(({ at, bytes }): StoredFrame => [roundedMs(at), storedContent(bytes)]);
  for (const { after, at, cause } of causes.toReversed())
    frames.splice(after, 0, [roundedMs(at), { waitFor: cause }]);
  // With no body to measure, the length that HEAD reports cannot be derived.
  const isUseful = (name: string): boolean =>
    (method === "HEAD" && name === "content-length") ||
    (!isTransportHeader(name) && !NOISY_HEADER.test(name) && !isSecretHeader(name));
  const kept = redactor.headers(selectHeaders(headers, isUseful));
  // A model's host sets cookies only to tell people from programs.
  const cookies = isAnsweredByModel(operation) ? [] : cookiesToKeep(headers, raw.recordedAt);
  if (cookies.length > 0) kept["set-cookie"] = redactCookies(cookies, redactor);
  const take = { ...rest, headers: kept, headersAt: roundedMs(headersAt), ending, frames };
  return socket ? { ...take, socket: redactedSession({ ...session, ...socket }, redactor) } : take;
}

export interface RedactedExchange {
  readonly request: StoredRequest;
  readonly take: Take;
  /** What was taken out, by kind, as in "2 API keys, 1 password". Empty if nothing was. */
  readonly summary: string;
  /** Values that a later exchange may repeat. Never store them: they are for `Redactor.knowing`. */
  readonly secrets: readonly Secret[];
}

/** An exchange as it is stored. `sent` is the request as it came, and `headers` are its own. */
export function redactExchange(
  sent: StoredRequest,
  headers: IncomingHttpHeaders,
  raw: RawTake,
  base: Redactor,
  operation: Operation,
): RedactedExchange {
  const own = base.forRequest(sent, headers, operation).forHeaders(raw.headers);
  const { result, found } = own.throughout((redactor) => ({
    request: redactor.request(sent),
    take: buildTake(raw, redactor, operation, sent.method),
  }));
  const { baseUrl, ...take } = result.take;
  // The upstream may be private, so it is kept only where the response gives it away.
  const isNamed = baseUrl && JSON.stringify(take).replaceAll("\\", "").includes(`${baseUrl}/`);
  const inHeaders = [headers, raw.headers].flatMap(secretsInHeaders);
  // Each response may set a new cookie, and they would crowd the keys out.
  const secrets = [...inHeaders, ...found].filter(({ kind }) => kind !== "cookie");
  const [first] = raw.pieces;
  secrets.push(...own.threaded(threadsOf(operation, first?.bytes.toString("latin1", 0, 4096) ?? "")));
  return { request: result.request, take: isNamed ? result.take : take, summary: summaryOf(found), secrets };
}

export function frameBytes([, content]: StoredFrame): Buffer {
  if (typeof content === "string") return Buffer.from(content);
  return Buffer.from("base64" in content ? content.base64 : "", "base64");
}

export function takeBody({ frames }: Take): Buffer {
  return Buffer.concat(frames.map(frameBytes));
}
