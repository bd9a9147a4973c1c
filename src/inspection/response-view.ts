import { readTake } from "../cassettes/overview.js";
import type { Take } from "../cassettes/schema.js";
import { type RecordedStream, streamOf } from "../cassettes/stream.js";
import { buildTake, frameBytes, type RawTake, type TimedBytes } from "../cassettes/take.js";
import type { Framing } from "../core/framing.js";
import type { StoredRequest } from "../core/request.js";
import { framingOf } from "../framing/index.js";
import { AS_TEXT } from "../framing/text.js";
import { webSocket } from "../framing/websocket.js";
import type { Decoded } from "../protocols/codec.js";
import { type Operation, type Routing, resolveOperation } from "../protocols/operation.js";
import { Redactor } from "../redaction/redactor.js";
import { answerView, joinedDeltas, keysSoFar } from "./answer-view.js";
import { speechIn, withMedia } from "./media-view.js";
import { contentText } from "./request-view.js";
import { sessionView, socketFrames } from "./socket-view.js";
import type { AnswerView, FrameView, ResponseView } from "./views.js";

/** A response as it was written or stored: not redacted, and in pieces that need not be frames. */
export interface Seen extends Pick<RawTake, "status" | "headers" | "pieces"> {
  readonly isWhole: boolean;
}

export interface Reading
  extends Pick<ResponseView, "headers" | "frames" | "answer" | "speech" | "firstOutputMs"> {
  readonly status: number;
  /** The pieces in which the first choice's text came. */
  readonly deltas?: readonly string[] | undefined;
}

/** Each frame takes the time of the piece that completes it. */
function wholeFrames({ pieces }: Seen, framing: Framing | undefined): readonly TimedBytes[] {
  const splitter = framing?.splitter();
  if (!splitter) return pieces;
  return pieces.flatMap(({ at, bytes }, index) => {
    const frames = [...splitter.push(bytes), ...(index === pieces.length - 1 ? splitter.flush() : [])];
    return frames.map((frame) => ({ at, bytes: frame }));
  });
}

function frameViews(take: Take, stream: RecordedStream | undefined): FrameView[] {
  if (take.socket) return socketFrames(take.socket);
  const framing = stream?.framing;
  const frames =
    stream?.frames ??
    take.frames.map((frame) => ({ at: frame[0], bytes: frameBytes(frame), isEvent: false, tokens: 0 }));
  return frames.map(({ at, bytes, isEvent, tokens }, index) => {
    const text = (framing ?? AS_TEXT).textOf(bytes) ?? contentText({ base64: bytes.toString("base64") });
    const name = framing?.decode(bytes)[0]?.event;
    // A heartbeat that is an event also comes in a stream's opening, where it counts as one.
    const isAfterWait = at > (frames[index - 1]?.at ?? at);
    const isHeartbeat = isEvent
      ? isAfterWait && text === framing?.heartbeat
      : framing !== undefined && text.startsWith(":");
    return {
      ...{ at, tokens, text },
      kind: isHeartbeat ? "heartbeat" : isEvent ? "event" : "bytes",
      name: name && !text.includes(name) ? name : undefined,
    };
  });
}

/** The frames and the answer that they add up to, redacted also where a secret spans deltas. */
function responseView(
  operation: Operation,
  seen: Seen,
  requestRedactor: Redactor,
  withFrames: boolean,
): Reading {
  const redactor = requestRedactor.forResponse(seen);
  const framing = framingOf(seen, operation.framing);
  const raw: RawTake = {
    ...seen,
    pieces: wholeFrames(seen, framing),
    headersAt: 0,
    ending: "finish",
  };
  const read = (using: Redactor): { take: Take; answer?: AnswerView; decoded?: Decoded } => {
    const take = buildTake(raw, using, operation);
    if (take.socket) return { take, answer: sessionView(take.socket, operation) };
    const unknownStream = !operation.codec && streamOf(operation, take);
    if (unknownStream) return { take, answer: joinedDeltas(unknownStream) };
    const { answer, decoded } = readTake(operation, take);
    return { take, answer: answerView(answer), decoded };
  };
  const first = read(redactor);
  const unfinished = seen.isWhole ? [] : keysSoFar(first.answer);
  const { take, answer, decoded } = unfinished.length > 0 ? read(redactor.knowing(unfinished)) : first;
  const choices = (withFrames && decoded?.choices) || [];
  const shown = redactor.value(answer) as AnswerView | undefined;
  const stream = withFrames ? streamOf(operation, take) : undefined;
  const frames = withFrames ? frameViews(take, stream) : undefined;
  const isOutput = ({ tokens, kind, text, from }: FrameView): boolean => {
    if (from) return from === "server";
    if (stream?.follower.reader) return tokens > 0;
    return answer?.isGuessed ? text.includes('"delta"') : kind !== "heartbeat";
  };
  return {
    status: seen.status,
    headers: redactor.headers(seen.headers),
    frames,
    speech: frames && framing === webSocket ? speechIn(frames) : undefined,
    firstOutputMs: frames?.find(isOutput)?.at,
    answer: shown && withMedia(shown, choices),
    deltas: choices[0]?.parts.flatMap(({ type, pieces }) => (type === "text" ? pieces : [])),
  };
}

/** The same, for the worker thread, where objects arrive without their classes. */
export function responseViewJob(
  request: StoredRequest,
  routing: Routing,
  seen: Seen,
  redactor: ReturnType<Redactor["toData"]>,
  withFrames: boolean,
): Reading {
  const pieces = seen.pieces.map(({ at, bytes }) => ({ at, bytes: Buffer.from(bytes) }));
  return responseView(
    resolveOperation(request, routing),
    { ...seen, pieces },
    Redactor.fromData(redactor),
    withFrames,
  );
}
