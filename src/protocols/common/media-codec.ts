// What the formats share that make or read a file: speech, transcription and images.
import type { Answer, Part } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import type { Message, Prompt } from "../../core/prompt.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Codec, CodecContext, Decoded, EncodedEvent } from "../codec.js";
import { SINGLE_PROMPT } from "../conversation-layout.js";
import { asNumber, asString, emptyRecord, errorMessage } from "./lenient.js";
import { settle } from "./pieces.js";
import { barePrompt } from "./prompt.js";
import { BaseReader, type Failure } from "./reader.js";

export interface MediaFormat extends Pick<Codec, "format" | "validate" | "encodeFile" | "decodeFile"> {
  /** The field of a request that holds what is asked. */
  readonly question: string;
  /** What sets its prompt apart from one for a single, unlimited answer. */
  readPrompt(request: JsonObject): Pick<Prompt, "messages"> & Partial<Prompt>;
  bodyOf(answer: Answer, context: CodecContext): JsonObject;
  /** The parts of each choice in a body. */
  partsOf(body: JsonObject): Part[][];
  /** Unset if it has no stream. */
  readonly stream?: {
    eventsOf(body: JsonObject, request: JsonObject): Iterable<EncodedEvent>;
    /** Adds an event to the body so far. Returns the output that it brings, or a word that stands for a file's. */
    add(body: JsonObject, event: JsonObject): unknown;
  };
}

const LAST_EVENT = /\.(?:done|completed)$/;

export function userMessage(text: unknown, more?: Partial<Message>): Message {
  return { role: "user", text: asString(text) ?? "", ...more };
}

export function wholeAnswer(choices: readonly Part[][], { usage, error }: JsonObject = {}): Decoded {
  const [input, output] = isObject(usage)
    ? [asNumber(usage.input_tokens), asNumber(usage.output_tokens)]
    : [];
  return {
    choices: choices.map((parts) => ({ parts, finish: "stop" })),
    usage: output === undefined ? undefined : { input: input ?? 0, output, reasoning: 0 },
    error: errorMessage(error),
  };
}

class MediaReader extends BaseReader {
  protected override readonly lacking = "the event that completes it is missing";
  private readonly body = emptyRecord();
  private finished = 0;

  constructor(
    private readonly format: MediaFormat,
    context: CodecContext,
    readPrompt: Codec["readPrompt"],
  ) {
    super(context, readPrompt);
  }

  decoded(): Decoded {
    const whole = wholeAnswer(this.format.partsOf(this.body), this.body);
    const choices = this.hasEnded
      ? whole.choices
      : whole.choices.map(({ parts }) => ({ parts, finish: undefined }));
    return { ...whole, choices, error: this.error };
  }

  toPlain(): JsonObject {
    return settle(this.body);
  }

  protected read(event: JsonObject): void {
    this.error ??= errorMessage(event.error);
    this.count(this.format.stream?.add(this.body, event));
    if (event.usage) this.body.usage = event.usage;
    // Each image has a last event of its own.
    if (LAST_EVENT.test(asString(event.type) ?? "")) this.hasEnded = ++this.finished >= this.prompt().choices;
  }

  protected override readDone(): void {
    this.hasEnded = true;
  }

  protected failureEvents({ message, errorType = "server_error", code }: Failure): StreamEvent[] {
    const error = { message, type: errorType, param: null, code: code ?? null };
    return [{ data: JSON.stringify({ type: "error", error }) }];
  }

  protected finishEvents(): StreamEvent[] {
    return [];
  }
}

export function mediaCodec(format: MediaFormat): Codec {
  const readPrompt = (request: JsonObject): Prompt => ({
    ...barePrompt(request, []),
    toolChoice: "none",
    parallelToolCalls: false,
    ...format.readPrompt(request),
  });
  const plainToStream: Codec["plainToStream"] = (body, { request }) =>
    format.stream?.eventsOf(body, request) ?? [];
  return {
    format: format.format,
    conversation: { ...SINGLE_PROMPT, messages: format.question },
    isMedia: true,
    usualFirstOutput: 1,
    callIdPrefix: undefined,
    carriesReasoning: () => false,
    validate: format.validate,
    readPrompt,
    encodeStream: (answer, context) => plainToStream(format.bodyOf(answer, context), context),
    encodePlain: (answer, context) => JSON.stringify(format.bodyOf(answer, context)),
    encodeFile: format.encodeFile,
    decodeFile: format.decodeFile,
    reader: (context) => new MediaReader(format, context, readPrompt),
    decodePlain: (body) => wholeAnswer(format.partsOf(body), body),
    plainToStream,
    endPlainEarly: (body) => body,
  };
}

/** The part of a choice that a format sends. A rule that gives none leaves the generator's usual one. */
export function partOfType<Type extends "image" | "audio">(
  parts: readonly Part[] | undefined,
  type: Type,
): Extract<Part, { type: Type }> {
  return (parts?.find((part) => part.type === type) ?? { type, pieces: [] }) as Extract<Part, { type: Type }>;
}

/** Whether a rule has refused or filtered the answer. */
export function isBlocked({ choices }: Answer): boolean {
  return choices.some(
    ({ parts, finish }) => finish === "content_filter" || parts.some(({ type }) => type === "refusal"),
  );
}
