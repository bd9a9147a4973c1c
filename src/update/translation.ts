import type { StoredFrame, Take } from "../cassettes/schema.js";
import { storedContent } from "../cassettes/take.js";
import type { Turn } from "../cassettes/turn.js";
import { type Answer, CREATED_BASE, type Part } from "../core/answer.js";
import { roundedMs } from "../core/clock.js";
import { bytesOf } from "../core/frame.js";
import { JSON_TYPE } from "../core/reply.js";
import { estimateTokens } from "../core/tokens.js";
import type { Codec, Decoded } from "../protocols/codec.js";
import type { Operation } from "../protocols/operation.js";
import type { Call } from "../sources/call.js";
import { convertTake } from "../sources/cassette/convert.js";
import { PreparedTake } from "../sources/cassette/prepared-take.js";
import { Random } from "../support/random.js";
import { answerOf, sayingOf } from "./answers.js";

/** What the provider ran, found or made itself is its own, and another would not have said it. */
const isPortable = (part: Part): boolean =>
  part.type === "tool" ||
  (["text", "refusal"].includes(part.type) && !("citations" in part && part.citations?.length));

/** Reasoning is left out, since it is signed for the provider that wrote it. The ids are the same in every run. */
function portable(decoded: Decoded, take: Take, call: Call, { callIdPrefix }: Codec): Answer | undefined {
  const random = new Random([decoded.id ?? "", take.recordedAt ?? "", JSON.stringify(decoded.choices)]);
  const choices = decoded.choices.map(({ parts, finish = "stop" }) => ({
    finish,
    parts: parts
      .filter(({ type }) => type !== "reasoning")
      .map((part) =>
        part.type === "tool" && !part.id ? { ...part, id: `${callIdPrefix}${random.id()}` } : part,
      ),
  }));
  const parts = choices.flatMap((choice) => choice.parts);
  if (!parts.every(isPortable)) return undefined;
  const output = estimateTokens(parts.flatMap(({ pieces }) => pieces).join(""));
  return {
    id: random.id(),
    model: decoded.model ?? call.operation.model ?? "",
    created: Math.floor(Date.parse(take.recordedAt ?? "") / 1000) || CREATED_BASE,
    choices,
    usage: decoded.usage ?? { input: call.inputTokens, output, reasoning: 0 },
  };
}

/** A whole answer, as the call's provider and format would have sent it. Unset if any of it would be lost. */
function translated(take: Take, recorded: Operation, call: Call): Take | undefined {
  const { codec, framing, style } = call.operation;
  const decoded = answerOf(recorded, take);
  const isWhole = decoded?.choices.every(({ finish }) => finish) && decoded.error === undefined;
  const answer = codec && decoded && isWhole && portable(decoded, take, call, codec);
  if (!codec || !answer) return undefined;
  const events = framing && [...codec.encodeStream(answer, call.codecContext)];
  const contents = events
    ? [
        ...events.map((event, index) => framing.encode(event, index)),
        ...(framing.closing ? [framing.closing] : []),
      ]
    : [codec.encodePlain(answer, call.codecContext)];
  const duration = take.frames.at(-1)?.[0] ?? take.headersAt;
  const { baseUrl: _, ...kept } = take;
  const result: Take = {
    ...kept,
    timing: "estimated",
    headers: {
      "content-type": framing?.contentType ?? JSON_TYPE,
      ...style.requestIdHeaders(answer.id),
      ...codec.headers?.(answer, framing !== undefined),
    },
    ending: "finish",
    frames: contents.map((content, index) => [
      roundedMs(take.headersAt + ((duration - take.headersAt) * (index + 1)) / contents.length),
      storedContent(Buffer.from(content)),
    ]),
  };
  return result;
}

/** Within one format nothing need be lost, whether the answer now streams or no longer does. */
function reframed(take: Take, { operation, request }: Turn, call: Call): Take | undefined {
  const { codec, framing } = call.operation;
  if (!codec || operation.format !== call.operation.format) return undefined;
  if (operation.framing === framing || take.status >= 300) return take;
  const { status, headers, headAt, body } = convertTake(
    PreparedTake.of(take, operation, request.method),
    call,
    codec,
  );
  const frames = body.frames.map(
    (frame): StoredFrame => [roundedMs(frame.at), storedContent(bytesOf(frame))],
  );
  return {
    ...take,
    timing: "estimated",
    status,
    headers: headers as Take["headers"],
    headersAt: roundedMs(headAt),
    frames,
  };
}

/** A take of `turn`, as the call's provider would send it. Unset unless the app would make the same of it. */
export function takeFor(take: Take, turn: Turn, call: Call): Take | undefined {
  const { operation, request } = turn;
  const isSameHost = operation.format === call.operation.format && request.provider === call.profile.name;
  const result = (isSameHost ? undefined : translated(take, operation, call)) ?? reframed(take, turn, call);
  return result && sayingOf(call.operation, result) === sayingOf(operation, take) ? result : undefined;
}
