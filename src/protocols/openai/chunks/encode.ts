import type { StreamEvent } from "../../../core/framing.js";
import type { JsonObject } from "../../../core/json.js";
import type { CodecContext, EncodedEvent } from "../../codec.js";
import { bareEvent, fieldsJson } from "../../common/events.js";
import { asObject, objectsIn } from "../../common/lenient.js";
import { obfuscationField } from "../obfuscation.js";
import type { ChunkFormat, Envelope } from "./format.js";

export const DONE: StreamEvent = { data: "[DONE]" };

/** Writes the chunks of one response. */
export class ChunkWriter {
  readonly envelope: Envelope;
  /** The body's fields that are not repeated on every chunk, as JSON that ends in a comma. */
  readonly extras: string;
  private readonly usageMode: "always" | "asked" | "never";
  private readonly trailer: string;
  private readonly padding: string;

  constructor(format: ChunkFormat, body: JsonObject, context: CodecContext, withUsage = true) {
    const { dialect, request } = context;
    const { id, object, created, model, service_tier, system_fingerprint, choices, usage, ...rest } = body;
    const isChat = format.format === "chat";
    if (!withUsage) this.usageMode = "never";
    else if (isChat && dialect.chatUsage === "always") this.usageMode = "always";
    else this.usageMode = asObject(request.stream_options).include_usage === true ? "asked" : "never";

    const head = { id, object: format.chunkObject, created, model, service_tier, system_fingerprint };
    // Completions names its model after the choices.
    if (!isChat) head.model = undefined;
    this.trailer = isChat ? "]" : `],"model":${JSON.stringify(model ?? "")}`;
    this.padding = isChat ? obfuscationField(context) : "";
    this.envelope = {
      open: `{${fieldsJson(head)},"choices":[`,
      close: `${this.trailer}${this.usageMode === "asked" ? ',"usage":null' : ""}${this.padding}}`,
      deltaFields: context.deltaFields ?? "",
    };
    const extras = fieldsJson(rest);
    this.extras = extras && `${extras},`;
  }

  /** The events after the last choice has finished. */
  lastEvents(usage: unknown): StreamEvent[] {
    if (this.usageMode === "never" || !usage) return [DONE];
    const choice = this.usageMode === "always" ? '{"index":0,"delta":{},"finish_reason":null}' : "";
    return [
      {
        data: `${this.envelope.open}${choice}${this.trailer},"usage":${JSON.stringify(usage)}${this.padding}}`,
      },
      DONE,
    ];
  }
}

/** A chunk with one choice. */
export function chunkEvent({ open, close }: Envelope, choice: JsonObject, extras = ""): StreamEvent {
  const start = extras ? `${open.slice(0, -'"choices":['.length)}${extras}"choices":[` : open;
  return { data: start + JSON.stringify(choice) + close };
}

/** Choices are generated side by side, so their chunks take turns. */
function* interleave(streams: Iterable<EncodedEvent>[]): Generator<EncodedEvent> {
  const live = new Set(streams.map((stream) => stream[Symbol.iterator]()));
  while (live.size > 0) {
    for (const stream of live) {
      const next = stream.next();
      if (next.done) live.delete(stream);
      else yield next.value;
    }
  }
}

export function* streamChunks(
  format: ChunkFormat,
  body: JsonObject,
  context: CodecContext,
): Generator<EncodedEvent> {
  const writer = new ChunkWriter(format, body, context);
  const streams = objectsIn(body.choices).map((choice, index) =>
    format.choiceEvents(
      typeof choice.index === "number" ? choice : { ...choice, index },
      writer.envelope,
      index === 0 ? writer.extras : "",
      context.dialect,
    ),
  );
  yield* streams.length === 1 ? (streams[0] as Iterable<EncodedEvent>) : interleave(streams);
  yield* writer.lastEvents(body.usage).map(bareEvent);
}
