import { type AssembledAnswer, readTake } from "../../cassettes/overview.js";
import type { Take } from "../../cassettes/schema.js";
import { streamOf } from "../../cassettes/stream.js";
import { buildTake, frameBytes, type RawTake, type TimedBytes } from "../../cassettes/take.js";
import type { Framing } from "../../core/framing.js";
import type { StoredRequest } from "../../core/request.js";
import { framingOf } from "../../framing/index.js";
import { AS_TEXT } from "../../framing/text.js";
import { operationOf } from "../../providers/index.js";
import type { Redactor } from "../../redaction/redactor.js";
import { secretsInHeaders } from "../../redaction/secrets.js";
import { contentText } from "./request-view.js";
import type { AnswerView, FrameView, ResponseView } from "./views.js";

/** A response as it was written or stored: not redacted, and in pieces that need not be frames. */
interface Seen extends Pick<RawTake, "status" | "headers" | "pieces"> {
  readonly isWhole: boolean;
}

/** The end of a text, where it is a long run of letters and digits, as a key is. */
const KEY_SO_FAR = /(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])[\w+/=-]{16,}$/i;
const LONGEST_KEY = 512;

/** Each frame takes the time of the piece that completes it. */
function wholeFrames({ pieces }: Seen, framing: Framing | undefined): readonly TimedBytes[] {
  const splitter = framing?.splitter();
  if (!splitter) return pieces;
  return pieces.flatMap(({ at, bytes }, index) => {
    const frames = [...splitter.push(bytes), ...(index === pieces.length - 1 ? splitter.flush() : [])];
    return frames.map((frame) => ({ at, bytes: frame }));
  });
}

function answerView({ choices, usage, error }: AssembledAnswer): AnswerView | undefined {
  if (choices.length === 0 && error === undefined) return undefined;
  const shown = choices.map(({ parts, finish }) => ({
    parts: parts.map((part) =>
      part.type === "tool" ? { type: part.type, name: part.name, text: part.arguments } : part,
    ),
    finish,
  }));
  return { choices: shown, usage, error };
}

/** The redactor knows a secret only whole, and an unfinished stream may stop inside one. */
function keysSoFar(answer: AnswerView | undefined): string[] {
  const parts = answer?.choices.flatMap((choice) => choice.parts) ?? [];
  return parts.flatMap(({ text }) => KEY_SO_FAR.exec(text.slice(-LONGEST_KEY))?.[0] ?? []);
}

function frameViews(request: StoredRequest, take: Take): FrameView[] {
  const stream = streamOf(request, take);
  const frames =
    stream?.frames ??
    take.frames.map((frame) => ({ at: frame[0], bytes: frameBytes(frame), isEvent: false, tokens: 0 }));
  return frames.map(({ at, bytes, isEvent, tokens }) => {
    const text =
      (stream?.framing ?? AS_TEXT).textOf(bytes) ?? contentText({ base64: bytes.toString("base64") });
    return {
      at,
      kind: isEvent ? "event" : stream && text.startsWith(":") ? "heartbeat" : "bytes",
      tokens,
      text,
    };
  });
}

/** The frames and the answer that they add up to, redacted also where a secret spans deltas. */
export function responseView(
  request: StoredRequest,
  seen: Seen,
  requestRedactor: Redactor,
): Pick<ResponseView, "headers" | "frames" | "answer"> {
  const redactor = requestRedactor.knowing(secretsInHeaders(seen.headers));
  const operation = operationOf(request);
  const raw: RawTake = {
    ...seen,
    pieces: wholeFrames(seen, framingOf(seen, operation.framing)),
    headersAt: 0,
    ending: "finish",
  };
  const read = (using: Redactor): { take: Take; answer: AnswerView | undefined } => {
    const take = buildTake(raw, using, operation);
    return { take, answer: answerView(readTake(request, take).answer) };
  };
  const first = read(redactor);
  const unfinished = seen.isWhole ? [] : keysSoFar(first.answer);
  const { take, answer } = unfinished.length > 0 ? read(redactor.knowing(unfinished)) : first;
  return {
    headers: redactor.headers(seen.headers),
    frames: frameViews(request, take),
    answer: redactor.value(answer) as AnswerView | undefined,
  };
}
