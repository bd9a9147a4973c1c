import type { IncomingHttpHeaders } from "node:http";
import { unescape as unescapeUrl } from "node:querystring";
import { answersOnlyItsHeaders } from "../../cassettes/failures.js";
import { parseRequest } from "../../cassettes/request.js";
import { requestSchema, takeSchema } from "../../cassettes/schema.js";
import { type RawTake, type RedactedExchange, redactExchange, selectHeaders } from "../../cassettes/take.js";
import { JSON_TYPE } from "../../core/reply.js";
import type { StoredRequest } from "../../core/request.js";
import { framingOf, splitBody } from "../../framing/index.js";
import { sse } from "../../framing/sse.js";
import type { Operation } from "../../protocols/operation.js";
import { StreamFollower } from "../../protocols/stream-follower.js";
import type { Registry, Resolved } from "../../providers/registry.js";
import { labelOf } from "../../redaction/names.js";
import type { Redactor } from "../../redaction/redactor.js";
import { TapeError } from "../../support/errors.js";
import { tryParse } from "../../support/json.js";
import { LIMITS, megabytes } from "../../support/limits.js";
import { validate } from "../../support/validate.js";
import { decodedBody } from "./compression.js";
import { type ForeignExchange, NO_GRPC } from "./exchange.js";
import type { ProviderPath } from "./hosts.js";
import { paced, type TimeToMake } from "./pace.js";

const headersSchema = takeSchema.shape.headers;
/** What Ruby VCR's `filter_sensitive_data` leaves in place of a value, such as `<PROJECT_ID>`. */
const FILTERED = /<[\w -]+>|%3C[A-Z][A-Z\d_-]*%3E/;

/** Many projects filter all response headers out of their recordings. */
function contentTypeOf(
  headers: IncomingHttpHeaders,
  body: Buffer,
  { framing }: Operation,
): string | undefined {
  const given = headers["content-type"];
  if (given?.includes("/") && !given.startsWith("x-unknown")) return given;
  if (/^\s*(?::.*[\r\n]\s*)*(?:data|event):/.test(body.toString("latin1", 0, 1000))) return sse.contentType;
  return tryParse(body.toString()) === undefined ? framing?.contentType : JSON_TYPE;
}

function instantOf(spelling: string | null | undefined): string | undefined {
  const date = new Date(spelling ?? "");
  return date.getFullYear() > 1970 && date.getFullYear() < 10_000 ? date.toISOString() : undefined;
}

/** A client sends the real value there, so the request would never match. A credential may take any value. */
function refuseFiltered(url: string): void {
  const [path = "", query = ""] = url.replace(/^(?:https?:\/\/)?[^/]*/i, "").split("?");
  const parameters = query.split("&").filter((pair) => !labelOf(pair.split("=")[0] ?? "", true));
  const [filtered] = FILTERED.exec([path, ...parameters].join("&")) ?? [];
  if (filtered) {
    throw new TapeError(
      `its URL holds the placeholder ${unescapeUrl(filtered)}, so it could never match; put the value that your tests send in its place`,
    );
  }
}

function requestOf(
  exchange: ForeignExchange,
  { provider, target }: ProviderPath,
  profiles: Registry,
  unsaved: string | undefined,
): Resolved<{ request: StoredRequest }> {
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
  const operation = profiles.operationOf(stored);
  if (bytes.length === 0 && (Number(headers["content-length"]) > 0 || operation.codec)) {
    if (!unsaved) throw new TapeError("the request's body was not saved");
    return { request: { ...stored, text: unsaved }, operation };
  }
  return { request: stored, operation };
}

function rawTakeOf(exchange: ForeignExchange, operation: Operation): RawTake {
  const { status, response, wasAborted } = exchange;
  if (!(status >= 200)) throw new TapeError(`it got no HTTP response (status ${status})`);
  if (answersOnlyItsHeaders(status))
    throw new TapeError(
      `status ${status} answers only a conditional or a range request, and headers do not count in a match`,
    );
  const body = decodedBody(response, "response");
  if (body.length > LIMITS.captureBytes)
    throw new TapeError(`the response is over ${megabytes(LIMITS.captureBytes)}`);
  const contentType = contentTypeOf(response.headers, body, operation);
  const hadBody =
    status === 200 && /json|event-stream/i.test(contentType ?? "") && !/^head$/i.test(exchange.method);
  if (body.length === 0 && hadBody && response.headers["content-length"] !== "0")
    throw new TapeError("the response's body was not saved");
  const framing = framingOf({ status, headers: { "content-type": contentType } }, operation.framing);
  const frames = splitBody(body, framing);
  const follower = wasAborted && framing ? new StreamFollower(framing, operation) : undefined;
  for (const frame of frames) follower?.push(frame);
  const isWhole = !wasAborted || follower?.end;
  const damage = isWhole ? frames.map((frame) => framing?.damage?.(frame)).find(Boolean) : undefined;
  if (damage) throw new TapeError(`its binary event stream was not saved intact: ${damage}`);
  const canBeSent = (name: string): boolean =>
    headersSchema.safeParse({ [name]: response.headers[name] }).success;
  return {
    recordedAt: instantOf(exchange.recordedAt) ?? instantOf(response.headers.date),
    status,
    headers: {
      ...selectHeaders(response.headers, canBeSent),
      ...(contentType && { "content-type": contentType }),
    },
    headersAt: 0,
    ending: isWhole ? "finish" : "cut",
    pieces: frames.map((bytes) => ({ at: 0, bytes })),
  };
}

/**
 * A foreign exchange as it is stored, redacted. Throws a `TapeError` that says why it cannot be.
 * `entry` is its number in the file of a tool that answers in order. Such a one needs no request's body.
 */
export function convert(
  exchange: ForeignExchange,
  place: ProviderPath,
  redactor: Redactor,
  { timeToMake, profiles }: { readonly timeToMake: TimeToMake; readonly profiles: Registry },
  entry: number | undefined,
): RedactedExchange {
  refuseFiltered(exchange.url);
  if (exchange.request.headers["content-type"]?.startsWith("application/grpc")) throw new TapeError(NO_GRPC);
  const { request: sent, operation } = requestOf(
    exchange,
    place,
    profiles,
    entry === undefined ? undefined : `The body of entry ${entry} was not saved. An update fills it in.`,
  );
  const raw = {
    ...rawTakeOf(exchange, operation),
    baseUrl: place.root,
    ...(entry !== undefined && { imported: true as const }),
  };
  const redacted = redactExchange(sent, exchange.request.headers, raw, redactor, operation);
  const { request } = redacted;
  const take = paced(operation, redacted.take, exchange.times, timeToMake);
  validate(requestSchema, request, "", ["request"]);
  validate(takeSchema, take, "", ["takes", 0]);
  return { ...redacted, take };
}
