// Makes a whole codec of a format that has one choice, and whose stream is a plain body told in order.
import type { Answer, Finish, Part } from "../../core/answer.js";
import type { StreamEvent } from "../../core/framing.js";
import type { JsonObject } from "../../support/json.js";
import { stringifyExact } from "../../support/json-text.js";
import type { Codec, CodecContext, Decoded, EncodedEvent, FormatTraits } from "../codec.js";
import { Allowance } from "./allowance.js";
import { aroundSlots, bareEvent, deltaWriter } from "./events.js";
import { asString } from "./lenient.js";
import { appendPiece, deltasOf, settle } from "./pieces.js";
import { BaseReader, type EarlyFinish, type Failure } from "./reader.js";

/** One event, or one for each piece of a text, with the piece where the event has `SLOT`. */
export type EventPattern = readonly [event: JsonObject, text?: unknown];

/** A plain body, as a stream builds it up. */
export interface Draft {
  body: JsonObject;
  /** The event that would close the open block. */
  unclosed?: JsonObject | undefined;
  error?: string | undefined;
  isWhole?: boolean;
  /** Adds a piece of output to a field. */
  say(holder: JsonObject, field: string, piece: unknown, isReasoning?: boolean): void;
}

export interface ScriptedFormat extends FormatTraits, Pick<Codec, "validate" | "readPrompt" | "decodePlain"> {
  /** The field of an event that is also its name in the stream. */
  readonly nameField?: string;
  /** What follows the last event. */
  readonly done?: StreamEvent;
  bodyOf(answer: Answer, request: JsonObject): JsonObject;
  /** The events before `lastEvent`. */
  steps(body: JsonObject): Iterable<EventPattern>;
  lastEvent(body: JsonObject): JsonObject;
  failureEvent(failure: Failure): JsonObject;
  absorb(draft: Draft, event: JsonObject): void;
}

function eventOf({ nameField = "" }: ScriptedFormat, data: JsonObject): StreamEvent {
  return { event: asString(data[nameField]), data: stringifyExact(data) };
}

function ending(format: ScriptedFormat, last: JsonObject): StreamEvent[] {
  return [eventOf(format, last), ...(format.done ? [format.done] : [])];
}

function* streamOf(format: ScriptedFormat, body: JsonObject): Generator<EncodedEvent> {
  for (const step of format.steps(body)) {
    const event = eventOf(format, step[0]);
    if (step.length === 1) yield bareEvent(event);
    else {
      const [before = "", after = ""] = aroundSlots(step[0]);
      const delta = deltaWriter(before, after, event.event);
      for (const piece of deltasOf(step[1])) yield delta(piece);
    }
  }
  yield* ending(format, format.lastEvent(body)).map(bareEvent);
}

class ScriptedReader extends BaseReader {
  protected override readonly lacking = "no event says why the answer ends";
  private hasStarted = false;
  private readonly draft: Draft = {
    body: {},
    say: (holder, field, piece, isReasoning) => {
      if (typeof piece === "string") appendPiece(holder, field, piece);
      this.count(piece, isReasoning);
    },
  };

  constructor(
    private readonly format: ScriptedFormat,
    context: CodecContext,
  ) {
    super(context, format.readPrompt);
  }

  decoded(): Decoded {
    return { ...this.format.decodePlain(this.draft.body), error: this.error };
  }

  toPlain(): JsonObject {
    return settle(this.draft.body);
  }

  protected read(event: JsonObject): void {
    this.hasStarted = true;
    this.format.absorb(this.draft, event);
    this.error ??= this.draft.error;
    this.hasEnded = this.draft.isWhole === true;
  }

  protected failureEvents(failure: Failure): StreamEvent[] {
    return [eventOf(this.format, this.format.failureEvent(failure))];
  }

  protected finishEvents(finish: EarlyFinish): StreamEvent[] {
    const { format, draft } = this;
    const parts = this.decoded().choices[0]?.parts ?? [];
    const made = format.bodyOf({ ...this.blankAnswer(), choices: [{ parts, finish }] }, this.context.request);
    if (!this.hasStarted) return [...streamOf(format, made)];
    const last = ending(format, format.lastEvent({ ...made, id: draft.body.id ?? made.id }));
    return draft.unclosed ? [eventOf(format, draft.unclosed), ...last] : last;
  }
}

function endPlainEarly(format: ScriptedFormat, body: JsonObject, finish: Finish, keep: number): JsonObject {
  const {
    id = "",
    model = "",
    choices,
    usage = { input: 0, output: 0, reasoning: 0 },
  } = format.decodePlain(body);
  const whole = choices[0]?.parts ?? [];
  const allowance = new Allowance(whole, keep);
  const parts = whole.flatMap((part): Part[] => {
    const kept = allowance.take(part.pieces.join(""));
    if (!allowance.isSpent) return [part];
    return kept && part.type !== "tool" ? [{ ...part, pieces: [kept] }] : [];
  });
  const output = Math.ceil(usage.output * keep);
  const scaled = { ...usage, output, reasoning: Math.min(usage.reasoning, output) };
  const made = format.bodyOf({ id, model, created: 0, choices: [{ parts, finish }], usage: scaled }, {});
  return settle({ ...body, ...made, id: body.id });
}

export function scriptedCodec(format: ScriptedFormat): Codec {
  return {
    ...format,
    encodeStream: (answer, { request }) => streamOf(format, format.bodyOf(answer, request)),
    encodePlain: (answer, { request }) => stringifyExact(format.bodyOf(answer, request)),
    reader: (context) => new ScriptedReader(format, context),
    plainToStream: (body) => streamOf(format, body),
    endPlainEarly: (body, finish, keep) => endPlainEarly(format, body, finish, keep),
  };
}

/** The finish that a provider's word stands for. A word that is not listed is a natural end. */
export function finishNamed(words: Partial<Record<Finish, string>>, word: unknown): Finish | undefined {
  if (!word) return undefined;
  return (Object.keys(words) as Finish[]).find((finish) => words[finish] === word) ?? "stop";
}

/** A list in a body that is being built up. */
export function listIn(holder: JsonObject, field: string): JsonObject[] {
  if (!Array.isArray(holder[field])) holder[field] = [];
  return holder[field] as JsonObject[];
}
