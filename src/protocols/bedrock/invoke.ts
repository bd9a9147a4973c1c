import type { Answer, Usage } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../core/json.js";
import { type HeaderMap, JSON_TYPE } from "../../core/reply.js";
import type { Checks } from "../admission.js";
import { messagesCodec } from "../anthropic/messages/index.js";
import { MessagesReader } from "../anthropic/messages/reader.js";
import type { Codec, EncodedEvent } from "../codec.js";
import { namedEvent } from "../common/events.js";
import { asArray, asObject, asString, objectsIn } from "../common/lenient.js";
import type { EarlyFinish, Failure } from "../common/reader.js";
import type { Params } from "../protocol.js";
import { exceptionEvent, exceptionMessage } from "./exceptions.js";
import { FIRST_BYTE_MS, latencyFor } from "./latency.js";
import { invalid } from "./style.js";

/** Each family of models has its own body on `invoke`. An inference profile's ARN does not name the family. */
export function isMessagesRequest(body: JsonObject, { model = "" }: Params): boolean {
  return !("prompt" in body) && ("anthropic_version" in body || model.includes("anthropic."));
}

/** `us.anthropic.claude-haiku-4-5-20251001-v1:0` answers as `claude-haiku-4-5-20251001`. */
function anthropicName(model: string): string {
  return model.replace(/^.*anthropic\./s, "").replace(/-v\d+:\d+$/, "");
}

function asBedrock(answer: Answer): Answer {
  return { ...answer, id: `bdrk_${answer.id}`, model: anthropicName(answer.model) };
}

function countsOf({ input, output, cacheRead, cacheWrite }: Usage): { input: number; output: number } {
  return { input: input - (cacheRead ?? 0) - (cacheWrite ?? 0), output };
}

/** Bedrock adds its own counts to the last event. */
function withMetrics<Event extends StreamEvent>(event: Event, usage: Usage | undefined): Event {
  if (event.event !== "message_stop" || !usage) return event;
  const { input, output } = countsOf(usage);
  const metrics = {
    inputTokenCount: input,
    outputTokenCount: output,
    invocationLatency: latencyFor(output),
    firstByteLatency: FIRST_BYTE_MS,
    cacheReadInputTokenCount: usage.cacheRead,
    cacheWriteInputTokenCount: usage.cacheWrite,
  };
  return { ...event, ...namedEvent({ type: "message_stop", "amazon-bedrock-invocationMetrics": metrics }) };
}

function* measured(events: Iterable<EncodedEvent>, usage: Usage | undefined): Generator<EncodedEvent> {
  for (const event of events) yield withMetrics(event, usage);
}

function headersOf({ usage }: Answer, isStream: boolean): HeaderMap {
  if (isStream) return { "x-amzn-bedrock-content-type": JSON_TYPE };
  const { input, output } = countsOf(usage);
  return {
    "x-amzn-bedrock-input-token-count": String(input),
    "x-amzn-bedrock-output-token-count": String(output),
    "x-amzn-bedrock-invocation-latency": String(latencyFor(output)),
  };
}

class InvokeReader extends MessagesReader {
  override push(event: StreamEvent): number {
    const message = exceptionMessage(event);
    return super.push(
      message === undefined ? event : namedEvent({ type: "error", error: { type: event.event, message } }),
    );
  }

  protected override failureEvents(failure: Failure): StreamEvent[] {
    return [exceptionEvent(failure)];
  }

  protected override finishEvents(finish: EarlyFinish): StreamEvent[] {
    const estimate = this.estimatedUsage();
    const usage = { ...estimate, ...this.decoded().usage, output: estimate.output };
    return super.finishEvents(finish).map((event) => withMetrics(event, usage));
  }
}

function checkSources(messages: unknown): void {
  for (const [index, { content }] of objectsIn(messages).entries()) {
    for (const [position, { type, source }] of objectsIn(content).entries()) {
      if (asObject(source).type !== "url") continue;
      throw invalid(
        `messages.${index}.content.${position}.${asString(type)}.source.base64.data: URL sources are not supported`,
      );
    }
  }
}

/** What Anthropic's own API takes as headers comes in the body here. */
function validate({ anthropic_version, anthropic_beta, ...request }: JsonObject, checks?: Checks): void {
  if (checks?.provider.providerChecks) {
    if (anthropic_version === undefined) throw invalid("anthropic_version: Field required");
    checkSources(request.messages);
  }
  const headers = {
    "anthropic-version": "2023-06-01",
    "anthropic-beta": asArray(anthropic_beta).map(asString).join(),
  };
  messagesCodec.validate(request, checks && { ...checks, headers });
}

const { heartbeat: _ping, ...withoutPings } = messagesCodec;

/** Anthropic's Messages, as Bedrock carries it. */
export const invokeCodec: Codec = {
  ...withoutPings,
  usualFirstOutput: 3,
  callIdPrefix: "toolu_bdrk_",
  validate,
  headers: headersOf,
  encodeStream: (answer, context) =>
    measured(messagesCodec.encodeStream(asBedrock(answer), context), answer.usage),
  encodePlain: (answer, context) => messagesCodec.encodePlain(asBedrock(answer), context),
  reader: (context) => new InvokeReader(context),
  plainToStream: (body, context) =>
    measured(messagesCodec.plainToStream(body, context), messagesCodec.decodePlain(body).usage),
};
