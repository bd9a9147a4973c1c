import type { IncomingHttpHeaders } from "node:http";
import { parseRequest } from "../../cassettes/request.js";
import { CASSETTE_VERSION, cassetteSchema, type Take } from "../../cassettes/schema.js";
import { buildTake, selectHeaders } from "../../cassettes/take.js";
import { TapeError } from "../../core/errors.js";
import { tryParse } from "../../core/json.js";
import { LIMITS, megabytes } from "../../core/limits.js";
import { JSON_TYPE } from "../../core/reply.js";
import type { StoredRequest } from "../../core/request.js";
import { validate } from "../../core/validate.js";
import { framingOf, splitBody } from "../../framing/index.js";
import { sse } from "../../framing/sse.js";
import type { Operation } from "../../protocols/operation.js";
import { StreamFollower } from "../../protocols/stream-follower.js";
import { operationOf } from "../../providers/index.js";
import type { Redactor } from "../../redaction/redactor.js";
import { isSecretHeader } from "../../redaction/secrets.js";
import { decodedBody } from "./compression.js";
import type { ForeignExchange } from "./exchange.js";
import type { Place } from "./hosts.js";
import { paced, type TimeToMake } from "./pace.js";

const headersSchema = cassetteSchema.shape.takes.element.shape.headers;
/** What another tool left where it filtered a secret out: `Bearer <AUTH_TOKEN>`, `**REDACTED**`. */
const FILTERED = /^(?:\w+ )?(?:<[^<>]*>|\W*(?:redacted|filtered)\W*)$/i;

/** A stand-in for a secret is no secret, and seeking it in a body would change the recording. */
export function withoutStandIns(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return selectHeaders(headers, (name) => !(isSecretHeader(name) && FILTERED.test(String(headers[name]))));
}

/** Many projects filter all response headers out of their recordings. */
function contentTypeOf(headers: IncomingHttpHeaders, body: Buffer): string | undefined {
  const given = headers["content-type"];
  if (given?.includes("/") && !given.startsWith("x-unknown")) return given;
  if (/^\s*(?::.*[\r\n]\s*)*(?:data|event):/.test(body.toString("latin1", 0, 1000))) return sse.contentType;
  return tryParse(body.toString()) === undefined ? undefined : JSON_TYPE;
}

function instantOf(spelling: string | null | undefined): string | undefined {
  const date = new Date(spelling ?? "");
  return date.getFullYear() > 1970 && date.getFullYear() < 10_000 ? date.toISOString() : undefined;
}

function requestOf(exchange: ForeignExchange, { provider, target }: Place): StoredRequest {
  const { headers } = exchange.request;
  const method = exchange.method.toUpperCase();
  const bytes = decodedBody(exchange.request, "request");
  if (bytes.length > LIMITS.requestBytes)
    throw new TapeError(`the request is over ${megabytes(LIMITS.requestBytes)}`);
  const { stored } = parseRequest({
    provider,
    method,
    target,
    contentType: headers["content-type"],
    bytes,
  });
  const hadBody = Number(headers["content-length"]) > 0 || operationOf(stored).codec;
  if (bytes.length === 0 && hadBody) throw new TapeError("the request's body was not saved");
  return stored;
}

function takeOf(exchange: ForeignExchange, operation: Operation, redactor: Redactor): Take {
  const { status, response, wasAborted } = exchange;
  if (!(status >= 200)) throw new TapeError(`it got no HTTP response (status ${status})`);
  if (status === 304) throw new TapeError("it was answered from a cache (status 304)");
  const body = decodedBody(response, "response");
  if (body.length > LIMITS.captureBytes)
    throw new TapeError(`the response is over ${megabytes(LIMITS.captureBytes)}`);
  const contentType = contentTypeOf(response.headers, body);
  const hadBody =
    status === 200 && /json|event-stream/i.test(contentType ?? "") && !/^head$/i.test(exchange.method);
  if (body.length === 0 && hadBody && response.headers["content-length"] !== "0")
    throw new TapeError("the response's body was not saved");
  const framing = framingOf({ status, headers: { "content-type": contentType } }, operation.framing);
  const frames = splitBody(body, framing);
  const follower = wasAborted && framing ? new StreamFollower(framing, operation) : undefined;
  for (const frame of frames) follower?.push(frame);
  const isWhole = !wasAborted || follower?.end;
  const take = buildTake(
    {
      recordedAt: instantOf(exchange.recordedAt) ?? instantOf(response.headers.date),
      status,
      headers: { ...withoutStandIns(response.headers), "content-type": contentType },
      headersAt: 0,
      ending: isWhole ? "finish" : "cut",
      pieces: frames.map((bytes) => ({ at: 0, bytes })),
    },
    redactor,
    operation,
  );
  const canBeSent = (name: string): boolean =>
    headersSchema.safeParse({ [name]: take.headers[name] }).success;
  return { ...take, headers: selectHeaders(take.headers, canBeSent) };
}

/** A foreign exchange as it is stored, redacted. Throws a `TapeError` that says why it cannot be. */
export function convert(
  exchange: ForeignExchange,
  place: Place,
  base: Redactor,
  timeToMake: TimeToMake,
): { request: StoredRequest; take: Take } {
  const sent = requestOf(exchange, place);
  const redactor = base.forRequest(sent, withoutStandIns(exchange.request.headers));
  const request = redactor.request(sent);
  const take = paced(request, takeOf(exchange, operationOf(sent), redactor), exchange.times, timeToMake);
  validate(cassetteSchema, { version: CASSETTE_VERSION, request, takes: [take] }, "");
  return { request, take };
}
