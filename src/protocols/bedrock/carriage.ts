// What Bedrock adds to any model's own format on `invoke`: token counts, and its own exceptions.
import type { Answer, Usage } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import { type HeaderMap, JSON_TYPE } from "../../core/reply.js";
import { inputTokens } from "../../core/tokens.js";
import type { JsonObject } from "../../support/json.js";
import type { Codec, CodecContext, Decoded, EarlyEnd, StreamEnd, StreamReader } from "../codec.js";
import { fieldsJson } from "../common/events.js";
import { exceptionEvent, exceptionMessage } from "./exceptions.js";
import { FIRST_BYTE_MS, latencyFor } from "./latency.js";

/** How a codec's events differ on the wire, for a format whose events have their names in their data here. */
export interface Envelope {
  seal<Event extends StreamEvent>(event: Event): Event;
  open(event: StreamEvent): StreamEvent;
}

const AS_THEY_ARE: Envelope = { seal: (event) => event, open: (event) => event };

const uncachedInput = ({ input, cacheRead = 0, cacheWrite = 0 }: Usage): number =>
  input - cacheRead - cacheWrite;

function metricsOf(usage: Usage): string {
  return fieldsJson({
    "amazon-bedrock-invocationMetrics": {
      inputTokenCount: uncachedInput(usage),
      outputTokenCount: usage.output,
      invocationLatency: latencyFor(usage.output),
      firstByteLatency: FIRST_BYTE_MS,
      cacheReadInputTokenCount: usage.cacheRead ?? 0,
      cacheWriteInputTokenCount: usage.cacheWrite ?? 0,
    },
  });
}

/** The counts go into the last event. */
function* carried<Event extends StreamEvent>(
  events: Iterable<Event>,
  usage: Usage | undefined,
  { seal }: Envelope,
): Generator<Event> {
  let held: Event | undefined;
  for (const event of events) {
    if (event.data === "[DONE]") break;
    if (held) yield held;
    held = seal(event);
  }
  if (held) yield usage ? { ...held, data: `${held.data.slice(0, -1)},${metricsOf(usage)}}` } : held;
}

function headersOf({ usage }: Answer, isStream: boolean): HeaderMap {
  if (isStream) return { "x-amzn-bedrock-content-type": JSON_TYPE };
  return {
    "x-amzn-bedrock-input-token-count": String(uncachedInput(usage)),
    "x-amzn-bedrock-output-token-count": String(usage.output),
    "x-amzn-bedrock-invocation-latency": String(latencyFor(usage.output)),
  };
}

class CarriedReader implements StreamReader {
  private readonly inner: StreamReader;
  private exception: string | undefined;
  private output = 0;

  constructor(
    private readonly codec: Codec,
    private readonly context: CodecContext,
    private readonly envelope: Envelope,
  ) {
    this.inner = codec.reader({ ...context, dialect: { ...context.dialect, chatDone: false } });
  }

  get end(): StreamEnd | undefined {
    return this.exception === undefined ? this.inner.end : "error";
  }

  push(event: StreamEvent): number {
    this.exception ??= exceptionMessage(event);
    const tokens = this.exception === undefined ? this.inner.push(this.envelope.open(event)) : 0;
    this.output += tokens;
    return tokens;
  }

  decoded(): Decoded {
    const decoded = this.inner.decoded();
    return { ...decoded, error: this.exception ?? decoded.error };
  }

  toPlain(): JsonObject {
    return this.exception === undefined ? this.inner.toPlain() : { message: this.exception };
  }

  endEarly(end: EarlyEnd): StreamEvent[] {
    if (this.end) return [];
    if (end.kind === "error") return [exceptionEvent(end)];
    const input = inputTokens(this.codec.readPrompt(this.context.request));
    const usage = { input, reasoning: 0, ...this.decoded().usage, output: this.output };
    return [...carried(this.inner.endEarly(end), usage, this.envelope)];
  }

  violations(): string[] {
    return this.exception === undefined ? this.inner.violations() : [];
  }
}

export function onInvoke({ heartbeat: _ping, ...codec }: Codec, envelope = AS_THEY_ARE): Codec {
  return {
    ...codec,
    headers: headersOf,
    encodeStream: (answer, context) => carried(codec.encodeStream(answer, context), answer.usage, envelope),
    plainToStream: (body, context) =>
      carried(codec.plainToStream(body, context), codec.decodePlain(body).usage, envelope),
    reader: (context) => new CarriedReader(codec, context, envelope),
  };
}
